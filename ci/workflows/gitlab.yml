# Copy into the .gitlab-ci.yml of the repository that holds pool.toml. Linted, but not run on GitLab.
# It is for a shell runner with rootless Podman. The images stay on the runner, so nothing is cached.
# The runner's account needs ranges in /etc/subuid and /etc/subgid, and `loginctl enable-linger`.
htcondor-config:
  tags: [shell]
  timeout: 45m
  variables:
    # Where you get condor-chaos, pinned.
    CONDOR_CHAOS: git+https://git.example.org/condor-chaos.git@v0.1.0
    # 3.11 or newer. On AlmaLinux 9, python3 is 3.9, and `dnf install python3.12` adds this one.
    PYTHON: python3.12
  # Leave this out on a runner that may use Docker's socket.
  before_script:
    - export XDG_RUNTIME_DIR="/run/user/$(id -u)"
    - systemctl --user start podman.socket
  script:
    - $PYTHON -m venv .venv
    - .venv/bin/pip install "$CONDOR_CHAOS"
    - .venv/bin/condor-chaos images build --pool-file pool.toml --htcondor 23.9 --htcondor 25.14
    - .venv/bin/condor-chaos check --htcondor 23.9 --htcondor 25.14 --chaos-report report
  artifacts:
    when: always
    paths: [report]
    reports:
      junit: report/junit.xml
