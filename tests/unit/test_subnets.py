from hypothesis import given, settings
from hypothesis import strategies as st

from containers.network import ADDRESS_SPACE, random_subnet


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(1, 600))
def test_a_subnet_is_the_smallest_that_fits(hosts):
    subnet = random_subnet(hosts)
    assert subnet.subnet_of(ADDRESS_SPACE)
    assert subnet.num_addresses // 2 < hosts + 3 <= subnet.num_addresses
