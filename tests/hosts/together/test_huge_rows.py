"""A row past 2^31 elements in each host. gpu/ has more, which needs the memory."""

from host_checks import served
from interfaces import each_interface
from process_checks import HUGE_LENGTH, huge_zeros


@each_interface
def test_an_index_past_2_to_the_31(interface):
    x = huge_zeros().reshape(1, -1)
    x[0, 5], x[0, -3] = 1, 2
    with interface("argmax", x) as argmax, served("argmax"):
        assert argmax(x).tolist() == [HUGE_LENGTH - 3]
