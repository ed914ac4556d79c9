from .agreement import measure_agreement as measure_agreement
from .analysis import analyze as analyze
from .comparisons.fit import fit_comparisons as fit_comparisons
from .data import Comparisons as Comparisons
from .data import Grades as Grades
from .data import Scale as Scale
from .design.adaptive import next_pairs as next_pairs
from .design.plan.planning import plan_study as plan_study
from .design.scales.designing import design_scale as design_scale
from .errors import ConvergenceWarning as ConvergenceWarning
from .errors import InputError as InputError
from .errors import MismatchWarning as MismatchWarning
from .examples import load_example as load_example
from .explain import explain_severity as explain_severity
from .grades.fit import fit_grades as fit_grades
from .joint.fit import fit_joint as fit_joint
from .reference.building import build_reference as build_reference
from .reference.file import read_reference as read_reference
from .reference.placing import place_cases as place_cases
from .report.scales import save_atlas as save_atlas
from .simulation import simulate_comparisons as simulate_comparisons
from .simulation import simulate_grades as simulate_grades
from .tables import propose_layout as propose_layout
from .tables import read_comparisons as read_comparisons
from .tables import read_grades as read_grades
from .tables import read_tables as read_tables

__version__: str
