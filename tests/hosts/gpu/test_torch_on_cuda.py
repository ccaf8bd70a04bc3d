"""The torch tests that take a device."""

# ruff: noqa: F403
from test_accurate_gradients import *
from test_autograd import *
from test_conventions import *
from test_cross_entropy import *
from test_direct_gradients import *
from test_hard_inputs import *
from test_losses import *
from test_memory import *
from test_norm_layers import *
from test_norm_loops import test_norms_of_a_list_agree_with_stock  # noqa: F401
from test_same_bits import *
from test_switch import *
from test_tensors import *
from test_whole_model import *
