"""Drawn knees of known severity, for the demo and for tests. They are not radiographs."""

import numpy as np

from panelscale.images.picture import Picture


def draw_knee(severity: float, seed: int, size: int = 512) -> Picture:
    """A right knee from the front, with the fibula on the left.

    `severity` runs from about -2.5 to 2.5. As it rises the inner joint space narrows, spurs
    grow at the margins and the bone under the joint whitens. `seed` varies everything else.
    """
    rng = np.random.default_rng(seed)
    wear = float(np.clip((severity + 2.8) / 5.6, 0, 1))
    x, y = _coordinates(size, rng)
    pixel = 2.5 / size

    def solid(depth: np.ndarray) -> np.ndarray:
        return np.clip(0.5 + depth / (2 * pixel), 0, 1)

    def bone(depth: np.ndarray) -> np.ndarray:
        """Brighter where it is thick, with a thin dense rim."""
        inside = np.maximum(depth, 0)
        return solid(depth) * (0.17 + 0.13 * np.tanh(inside / 0.15) + 0.12 * np.exp(-inside / 0.02))

    plateau = 0.1 - 0.07 * (_bump(x, -0.06, 0.055) + _bump(x, 0.07, 0.055)) - 0.07 * x**2
    plateau += 0.03 * _bump(np.abs(x), 0.3, 0.15)
    gap = 0.135 - wear * (0.085 + 0.05 * np.tanh(x / 0.2))
    condyles = 0.125 - gap - 0.14 * _bump(x, 0, 0.13) - 1.3 * np.maximum(np.abs(x) - 0.3, 0) ** 2
    spur = wear**1.5 * np.where(x > 0, 0.17, 0.09) * rng.uniform(0.9, 1.1)
    femur_side = 0.22 + 0.33 * _bump(y, -0.16, 0.4) + spur * _bump(y, condyles - 0.03, 0.04)
    tibia_side = 0.2 + 0.36 * _bump(y, 0.14, 0.36) + spur * _bump(y, plateau + 0.025, 0.035)
    femur = _rounded(condyles - y, femur_side - np.abs(x))
    tibia = _rounded(y - plateau, tibia_side - np.abs(x))
    fibula = _rounded(y - 0.33, 0.055 + 0.07 * _bump(y, 0.46, 0.15) - np.abs(x + 0.45 - 0.04 * y))
    patella = 0.23 - np.hypot(x + rng.normal(0.02, 0.02), (y + rng.normal(0.42, 0.03)) / 1.1)

    bones = bone(femur) + bone(tibia) + 0.7 * bone(fibula) + 0.3 * bone(patella)
    near_joint = solid(femur) * _bump(y, condyles, 0.08) + solid(tibia) * _bump(y, plateau, 0.1)
    bones += near_joint * (0.04 + wear * (0.3 * _bump(x, 0.33, 0.22) + 0.06))
    bones *= 1 + 0.05 * _grain(size, rng)
    flesh = np.sqrt(np.maximum(1 - (x / (rng.uniform(0.76, 0.88) - 0.06 * y)) ** 2, 0))
    exposure = (0.04 + 0.24 * flesh + bones) * rng.uniform(1.05, 1.2)
    brightness = np.clip(exposure + rng.normal(0, 0.008, x.shape), 0, 1)
    return Picture(np.rint(255 * brightness).astype(np.uint8), 255)


def _coordinates(size: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """About -1 to 1 across and down, with the knee a little turned, shifted and scaled."""
    line = np.linspace(-1, 1, size, dtype=np.float32) * rng.uniform(0.96, 1.04)
    across, down = line[None, :] + rng.normal(0, 0.02), line[:, None] + rng.normal(0, 0.03)
    turn = rng.normal(0, 0.03)
    return (across + turn * down) * rng.uniform(0.95, 1.08), down - turn * across


def _bump(at: np.ndarray, centre: float | np.ndarray, width: float) -> np.ndarray:
    return np.exp(-np.minimum(((at - centre) / width) ** 2, 30))


def _rounded(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Depth inside two edges at once, with the corner between them rounded."""
    return (first + second - np.hypot(first - second, 0.03)) / 2


def _grain(size: int, rng: np.random.Generator) -> np.ndarray:
    """Noise drawn out lengthwise, like the texture of bone."""
    noise = rng.standard_normal((size + 5, size + 1), dtype=np.float32)
    return sum(noise[i : size + i, j : size + j] for i in range(6) for j in range(2)) / np.sqrt(12)
