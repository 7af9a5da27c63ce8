# Copy into the .gitlab-ci.yml of the repository that holds pool.toml. Linted, but not run on GitLab.
# It is for a shell runner that has Python 3.11 or newer and may use Docker's socket.
htcondor-config:
  tags: [shell]
  timeout: 30m
  variables:
    # Where you get condor-chaos, pinned.
    CONDOR_CHAOS: git+https://git.example.org/condor-chaos.git@v0.1.0
  cache:
    # Change the key when you change the version above.
    key: condor-chaos-images-v0.1.0
    paths: [images.tar]
    when: always
  script:
    - python3 -m venv .venv
    - .venv/bin/pip install "$CONDOR_CHAOS"
    - if [ -f images.tar ]; then docker load --input images.tar; fi
    - .venv/bin/condor-chaos images build --htcondor 23.9 --htcondor 25.14 > tags
    - if [ ! -f images.tar ]; then xargs docker save --output images.tar < tags; fi
    - .venv/bin/condor-chaos check --htcondor 23.9 --htcondor 25.14 --chaos-report report
  artifacts:
    when: always
    paths: [report]
    reports:
      junit: report/junit.xml
