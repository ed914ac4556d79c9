"""The normal distribution without branches or library calls, so that loops over it vectorise."""

import math
from typing import Any

from panelscale.numerics.jit import kernel, lean_kernel

PDF_AT_ZERO = 1 / math.sqrt(2 * math.pi)
# σ(x) is within 0.01 of Φ(x / LOGISTIC_SD).
LOGISTIC_SD = 1.702

# A minimax rational fit to Mills' ratio on [0, ∞), highest power first; exact at both ends.
_NUMERATOR = (
    0.0033481115227838587,
    0.03928352728880203,
    0.22170407248821467,
    0.7260171883521933,
    1.3776799418076568,
    1.2533141373155001,
)
_DENOMINATOR = (
    0.0033481115227838587,
    0.03928352544962247,
    0.2250524371417281,
    0.7652889874445715,
    1.5929569154966294,
    1.8971140536164512,
    1.0,
)


@kernel
def exp_negative(x: float) -> float:
    """exp(−x) as exp(−x/1024)^1024. Relative error below 1e-10 for |x| < 40; flat past 300."""
    t = min(x, 300.0) * (-1 / 1024)
    square = t * t
    power = 1 + t + square * (1 / 2 + t / 6 + square * (1 / 24 + t / 120 + square / 720))
    for _ in range(10):
        power *= power
    return power


@lean_kernel
def mills_fraction(x: Any) -> tuple[Any, Any]:
    """Mills' ratio Φ(−x)/φ(x) for x ≥ 0, as numerator and denominator of the precision of x.
    Relative error 1.2e-9."""
    n, d, f = _NUMERATOR, _DENOMINATOR, type(x)
    return (
        ((((f(n[0]) * x + f(n[1])) * x + f(n[2])) * x + f(n[3])) * x + f(n[4])) * x + f(n[5]),
        (((((f(d[0]) * x + f(d[1])) * x + f(d[2])) * x + f(d[3])) * x + f(d[4])) * x + f(d[5])) * x
        + f(d[6]),
    )


@lean_kernel
def pdf_and_tail(x: Any) -> tuple[Any, Any, Any]:
    """φ(x), and Φ(−|x|) as a fraction, for single precision: a relative error near 1e-6 up to
    |x| = 4.5, and 0 beyond 8. The exponential is exp(−x²/64)^32."""
    f = type(x)
    near = min(abs(x), f(8))
    t = near * near * f(-1 / 64)
    series = f(1 / 24) + t * (f(1 / 120) + t * (f(1 / 720) + t * f(1 / 5040)))
    power = f(1) + t * (f(1) + t * (f(1 / 2) + t * (f(1 / 6) + t * series)))
    for _ in range(5):
        power *= power
    pdf = f(PDF_AT_ZERO) * power if near < f(8) else f(0)
    numerator, denominator = mills_fraction(near)
    return pdf, pdf * numerator, denominator


@kernel
def normal_pdf(x: float) -> float:
    return PDF_AT_ZERO * exp_negative(0.5 * x * x)


@kernel
def normal_cdf(x: float) -> float:
    """Φ(x), within 1e-9."""
    numerator, denominator = mills_fraction(min(abs(x), 40.0))
    tail = normal_pdf(x) * numerator / denominator
    return tail if x < 0 else 1 - tail


@kernel
def normal_interval(low: float, high: float) -> tuple[float, float, float, float]:
    """P = Φ(high) − Φ(low), right however far out the interval lies.

    Returns `factor` and `exponent`, with P = factor · exp(−exponent), then φ(low)/P and φ(high)/P.
    """
    # By symmetry, work with the mirror image if need be, so that the middle is below zero.
    mirrored = low + high > 0
    near = -low if mirrored else high
    far = high if mirrored else -low
    near_top, near_bottom = mills_fraction(abs(near))
    far_top, far_bottom = mills_fraction(far)
    decay = exp_negative(0.5 * (far - near) * (far + near))
    # Over a common denominator one division serves, and in the tail φ(near) cancels.
    common = near_bottom * far_bottom
    near_tail, far_tail = near_top * far_bottom, decay * far_top * near_bottom
    in_tail = near < 0
    density = PDF_AT_ZERO if in_tail else normal_pdf(near)
    mass = density * (near_tail - far_tail)
    mass = max(mass if in_tail else common - density * (near_tail + far_tail), 1e-16 * common)
    inverse = 1 / (mass * common)
    at_near = density * common * common * inverse
    at_far = decay * at_near
    return (
        mass * mass * inverse,
        0.5 * near * near if in_tail else 0.0,
        at_near if mirrored else at_far,
        at_far if mirrored else at_near,
    )
