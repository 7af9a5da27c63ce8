# It must fail. test_soak.py checks that soak writes just this, and runs it.
collect_ignore = ["written"]
