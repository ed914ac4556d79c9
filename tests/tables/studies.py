"""Random studies, written out in the layouts that people use, under varied headings."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

SCALES = [
    list("01234"),
    list("1234"),
    list("123"),
    ["I", "II", "III", "IV"],
    ["none", "mild", "moderate", "severe"],
    ["no", "yes"],
    ["Cyst", "Fracture", "Other", "Tumour"],
]
RATERS = [
    ["Smith", "Jones", "Patel", "Kim", "Berg", "Okafor"],
    ["Anna", "Bo", "Carl", "Dina", "Emil", "Frida"],
    ["JH", "MK", "TS", "AL", "PW", "RB"],
    ["Dr Lund", "Dr Berg", "Dr Holm", "Dr Sand", "Dr Falk", "Dr Moss"],
    list("ABCDEF"),
    *([form.format(n) for n in range(1, 7)] for form in ("R{}", "Reader {}", "obs{}", "rater_{}")),
]
CASES = ["{}", "{:03}", "k{:02}", "Case {}", "img_{:03}.png", "P-{}"]
QUESTIONS = [
    ["KL", "JSN", "Osteophytes"],
    ["Garden", "Pauwels", "Singh"],
    ["pain", "swelling", "redness"],
    ["Q1", "Q2", "Q3"],
]
CONDITIONS = [["pre", "post"], ["CT", "X-ray"], ["without AI", "with AI"], ["before", "after"]]
READINGS = [["1st", "2nd"], ["Round 1", "Round 2"], ["T1", "T2"], ["test", "retest"]]
HEADINGS = {
    "case": ["case", "Patient ID", "Image", "ID", "Study No", "Röntgenbild", "specimen_id"],
    "rater": ["rater", "Reader", "Observer name", "annotator", "Läsare"],
    "grade": ["grade", "Score", "rating", "Garden", "Stufe"],
    "question": ["question", "Criterion", "Feature"],
    "condition": ["condition", "Modality", "session", "Arm"],
    "reading": ["reading", "Session", "Round", "repeat"],
}
JOINS = ["{}_{}", "{} {}", "{}.{}", "{} - {}", "{} ({})", "{}: {}"]
KEY = ["question", "condition", "case", "rater", "reading"]


@dataclass
class Study:
    """`rows` is the truth. The other fields are filled in as it is written out."""

    rng: np.random.Generator
    folder: Path
    rows: pd.DataFrame
    paths: list = field(default_factory=list)
    # The roles whose names the layout does not keep.
    nameless: tuple = ()

    def pick(self, options):
        return options[self.rng.integers(len(options))]

    def head(self, role):
        return self.pick(HEADINGS[role])

    def save(self, frame, name="study", header=True):
        path = self.folder / f"{name}.csv"
        text = frame.to_csv(index=False, header=header, sep=self.separator)
        path.write_text(self.pick(["", "", "Reader study 2024\n\n"]) * header + text)
        self.paths.append(path)

    def with_facts(self, wide):
        """A wide table with what people keep beside their raters."""
        facts = {"Age": self.rng.integers(20, 90, len(wide)), "Comments": "", "Sex": "F"}
        return wide.assign(**{name: v for name, v in facts.items() if self.rng.random() < 0.25})


def simulate(rng, folder, varies=None):
    """A panel that agrees about as real ones do. `varies` is the role that has several levels."""
    study = Study(rng, folder, pd.DataFrame())
    study.separator = study.pick(",,;\t")
    form, raters = study.pick(CASES), study.pick(RATERS)[: rng.integers(2, 7)]
    cases = [form.format(n + 1) for n in range(rng.integers(14, 50))]
    levels = {"question": [""], "condition": [""], "reading": ["1"]}
    if varies:
        levels[varies] = study.pick(
            {"question": QUESTIONS, "condition": CONDITIONS, "reading": READINGS}[varies]
        )[: rng.integers(2, 4)]
    study.levels, noise, rows = levels.get(varies), rng.uniform(0.25, 0.6), []
    shared, scale = rng.normal(size=len(cases)), study.pick(SCALES)
    for question in levels["question"]:
        scale = scale if rng.random() < 0.6 else study.pick(SCALES)
        truth = 0.5 * shared + 0.87 * rng.normal(size=len(cases))
        cuts = np.quantile(truth, np.linspace(0, 1, len(scale) + 1)[1:-1])
        for rater in raters:
            bias = rng.normal(0, 0.15)
            for condition in levels["condition"]:
                for reading in levels["reading"]:
                    seen = np.digitize(truth + bias + rng.normal(0, noise, len(cases)), cuts)
                    rows += [
                        (question, condition, case, rater, reading, scale[grade])
                        for case, grade in zip(cases, seen, strict=True)
                    ]
    study.rows = pd.DataFrame(rows, columns=[*KEY, "grade"])
    return study


def pivot(rows, index, columns):
    return rows.pivot_table("grade", index, columns, aggfunc="first", sort=False)


def long(study, varies):
    columns = [*study.rng.permutation(["case", "rater", *filter(None, [varies])]), "grade"]
    rows = study.rows[columns].sample(frac=1, random_state=study.rng)
    study.save(rows.rename(columns=study.head))


def long_with_a_column_each(study, varies):
    table = pivot(study.rows, ["case", "rater"], varies).reset_index()
    study.save(table.rename(columns={role: study.head(role) for role in ("case", "rater")}))


def cases_in_rows(study, varies):
    table = pivot(study.rows, ["case", *filter(None, [varies])], "rater").reset_index()
    table = table.rename(columns={role: study.head(role) for role in ("case", varies) if role})
    study.save(table if varies else study.with_facts(table))


def raters_in_rows(study, _):
    table = pivot(study.rows, "rater", "case").reset_index()
    study.save(table.rename(columns={"rater": study.pick([*HEADINGS["rater"], "", "Name"])}))


def crossed_headings(study, varies):
    order = study.pick([["rater", varies], [varies, "rater"]])
    table, join = pivot(study.rows, "case", order), study.pick(JOINS)
    table.columns = [join.format(*parts) for parts in table.columns]
    study.save(study.with_facts(table.rename_axis(study.head("case")).reset_index()))


def two_header_rows(study, varies):
    order = study.pick([["rater", varies], [varies, "rater"]])
    table = pivot(study.rows, "case", order).sort_index(axis="columns")
    upper, lower = (pd.Series(table.columns.get_level_values(level)) for level in (0, 1))
    corner = study.pick([[study.head("case"), ""], ["", study.head("case")]])
    header = [[corner[0], *upper.mask(upper.duplicated(), "")], [corner[1], *lower]]
    study.save(pd.DataFrame([*header, *table.reset_index().to_numpy()]), header=False)


def own_tables(study, varies):
    case, grade = study.head("case"), study.head("grade")
    for rater, own in study.rows.groupby("rater"):
        table = pivot(own, "case", varies) if varies else own.set_index("case")[["grade"]]
        table = table.rename(columns={"grade": grade}).rename_axis(case).reset_index()
        yield rater, table.sample(frac=1, random_state=study.rng)


def file_per_rater(study, varies):
    for rater, table in own_tables(study, varies):
        study.save(table, rater)


def sheet_per_rater(study, varies):
    study.paths = [study.folder / "study.xlsx"]
    with pd.ExcelWriter(study.paths[0]) as book:
        for rater, table in own_tables(study, varies):
            table.to_excel(book, sheet_name=rater, index=False)


def file_per_level(study, varies):
    case = study.head("case")
    for level, own in study.rows.groupby(varies):
        study.save(pivot(own, "case", "rater").rename_axis(case).reset_index(), level)


def no_header(study, _):
    table = pivot(study.rows, "case", "rater")
    named = study.rng.random() < 0.5
    study.nameless = ("rater",) if named else ("case", "rater")
    study.save(table.reset_index() if named else table, header=False)


def survey(study, _):
    table = pivot(study.rows, "rater", "case")
    asked = study.pick(["Q{}", "Picture {}: which grade?", "Grade the knee [Image {}]", "kl_{}"])
    table.columns = [asked.format(n + 1) for n in range(table.shape[1])]
    table = table.reset_index(names=study.pick(["Your name", "Respondent ID", "Email address"]))
    table.insert(0, study.pick(["Timestamp", "Start time", "Date submitted"]), "2024-03-01 10:00")
    study.nameless = ("case",)
    study.save(table.assign(**{"Years of experience": study.rng.integers(1, 30, len(table))}))


def frequencies(study, _):
    study.rows = study.rows[study.rows.rater.isin(study.rows.rater.unique()[:2])]
    counts = pivot(study.rows, "case", "rater").value_counts(sort=False)
    study.nameless = ("case",)
    study.save(
        counts.reset_index(name=study.pick(["n", "Count", "Freq", "Patients", "Häufigkeit"]))
    )


def counts_per_category(study, _):
    counts = pd.crosstab(study.rows.case, study.rows.grade)
    study.nameless = ("rater",)
    study.save(counts.reset_index(names=study.pick(["", "case", "Subject"])))


def cross_table(study, _):
    study.rows = study.rows[study.rows.rater.isin(study.rows.rater.unique()[:2])]
    wide = pivot(study.rows, "case", "rater")
    totals = {"margins": study.rng.random() < 0.5, "margins_name": "Total"}
    counts = pd.crosstab(wide.iloc[:, 0], wide.iloc[:, 1], **totals)
    study.nameless = ("case", "rater")
    study.save(counts.reset_index(names=study.pick(["", "\\".join(wide.columns)])))


ROLES = ("question", "condition", "reading")
LAYOUTS = [
    *((write, role) for write in (long, cases_in_rows) for role in (None, *ROLES)),
    *((write, role) for write in (crossed_headings, two_header_rows) for role in ROLES),
    *((file_per_level, role) for role in ROLES),
    *((file_per_rater, role) for role in (None, *ROLES)),
    (sheet_per_rater, "question"),
    (long_with_a_column_each, "question"),
    *((write, None) for write in (raters_in_rows, no_header, survey)),
    *((write, None) for write in (frequencies, counts_per_category, cross_table)),
]


def expected(study):
    rows = study.rows.copy()
    order = {name: str(n) for n, name in enumerate(dict.fromkeys(rows.reading), 1)}
    return _canonical(rows.assign(reading=rows.reading.map(order)), study)


def found(dataset, study):
    frames = []
    for title, grades in dataset.grades.items():
        question, condition = dataset.conditions.get(title, (title, ""))
        several = study.rows.question.iloc[0] != ""
        frames.append(grades.to_frame().assign(question=question * several, condition=condition))
    return _canonical(pd.concat(frames).astype(str), study) if frames else None


def _canonical(rows, study):
    """Each case's grades, without the names that the layout does not keep."""
    kept = [role for role in (*KEY, "grade") if role not in study.nameless]
    cells = rows[kept].agg("|".join, axis="columns").str.casefold()
    return sorted(map(sorted, cells.groupby(rows.case.to_numpy()).agg(list)))


def offered(message):
    """The options in a message, as a user would copy them, in the form that Python takes."""
    for line in message.splitlines():
        if ", give --" in line:
            words, options = shlex.split(line[line.index(", give --") + 7 :]), {}
            for name, value in zip(words[::2], words[1::2], strict=True):
                options.setdefault(name[2:].replace("column", "columns"), []).append(value)
            yield {
                n: v[0] if n in ("layout", "choice", "header") else v for n, v in options.items()
            }
