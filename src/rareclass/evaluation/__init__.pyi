from .comparison import compare as compare
from .profile_results import Profile as Profile
from .profiler import profile as profile
from .results import Comparison as Comparison
