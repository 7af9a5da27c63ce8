"""What pytest loads into every run on a user's machine.

Other projects have a `harness` or `containers` of their own, so nothing here imports ours before it is used.
"""
