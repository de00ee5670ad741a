from . import skeleton as skeleton
from . import soccer as soccer
from .errors import HarrayError as HarrayError
from .errors import InputError as InputError
from .report.text import summary as summary
from .runtime.cluster.session import connect as connect

__version__: str
