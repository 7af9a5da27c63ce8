# Copy into the .gitlab-ci.yml of the repository that holds pool.toml. Linted, but not run on GitLab.
# It is for a Docker or Kubernetes runner that is privileged and shares /certs/client with its services.
htcondor-config:
  image: python:3.12-trixie
  services:
    - name: docker:28-dind
      variables:
        HEALTHCHECK_TCP_PORT: "2376"
  timeout: 45m
  variables:
    # Where you get condor-chaos, pinned.
    CONDOR_CHAOS: git+https://git.example.org/condor-chaos.git@v0.1.0
    DOCKER_HOST: tcp://docker:2376
    DOCKER_TLS_CERTDIR: /certs
    DOCKER_CERT_PATH: /certs/client
    DOCKER_TLS_VERIFY: "1"
  cache:
    # The site, and the versions that this file names, decide which images are needed.
    key:
      prefix: condor-chaos
      files: [pool.toml, .gitlab-ci.yml]
    paths: [images.tar]
    when: always
  before_script:
    # The docker command only loads and saves the cached images.
    - apt-get update
    - apt-get install --yes --no-install-recommends docker-cli
    - pip install "$CONDOR_CHAOS"
  script:
    - if [ -f images.tar ]; then docker load --input images.tar; fi
    - condor-chaos images build --pool-file pool.toml --htcondor 23.9 --htcondor 25.14 > image-tags
    - if [ ! -f images.tar ]; then xargs docker save --output images.tar < image-tags; fi
    - condor-chaos check --htcondor 23.9 --htcondor 25.14 --chaos-report report
  artifacts:
    when: always
    paths: [report]
    reports:
      junit: report/junit.xml
