import pytest


@pytest.mark.pool(execute=0, domain=True, config="SEC_DEFAULT_AUTHENTICATION_METHODS = KERBEROS")
def test_users_authenticate_with_kerberos(pool):
    ping = pool["ap"].run("condor_ping -type schedd -table WRITE", user="alice")
    assert "KERBEROS" in ping.stdout
