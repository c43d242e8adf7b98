# Tests an engine every night, and publishes its history with GitLab Pages.
#
# 1. Run `plyfleet init` in the engine's repository, and commit plyfleet.toml.
# 2. Copy this file there, and name it under `include:` in .gitlab-ci.yml.
# 3. Set the CI/CD variable PLYFLEET_GIT to plyfleet's git URL, and PLYFLEET_REV to a tag or commit.
# 4. Add a pipeline schedule for the default branch.
#
# The store goes from night to night in the project's package registry: a cache may vanish, and the
# latest artifacts are those of a job that passed. It holds the engine's sources. The registry keeps
# every night's copy, unless its cleanup policy limits duplicated assets.

.plyfleet:
  image: rust:1-bookworm
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
      # Also after a test that fails: that night matters most.
      when: always

plyfleet-test:
  extends: .plyfleet
  needs: []
  # Each night starts from the store of the one before.
  resource_group: plyfleet-nightly
  timeout: 3h
  variables:
    STORE_URL: $CI_API_V4_URL/projects/$CI_PROJECT_ID/packages/generic/plyfleet-store/nightly/store.tar.gz
  cache:
    key: plyfleet-$PLYFLEET_REV
    paths: [plyfleet-program]
    when: always
  script:
    - export PATH="$PWD/plyfleet-program/bin:$PATH"
    - >
      command -v plyfleet ||
      cargo install --locked --git "${PLYFLEET_GIT:?}" --rev "${PLYFLEET_REV:?}" --root plyfleet-program plyfleet
    - |
      mkdir plyfleet-store
      code=$(curl -sSL --retry 3 -H "JOB-TOKEN: $CI_JOB_TOKEN" -o store.tar.gz -w '%{http_code}' "$STORE_URL")
      case $code in
        200) tar -xzf store.tar.gz ;;
        404) echo "There is no earlier store, so tonight's commit becomes the base." ;;
        *) echo "The store cannot be fetched: HTTP $code"; exit 4 ;;
      esac
    # The ltc stage would outlast the job.
    - >
      status=0;
      plyfleet test --series nightly --stage perft,stc --max-time 150m --db plyfleet-store/plyfleet.db
      --junit plyfleet-junit.xml --markdown plyfleet-summary.md || status=$?
    - tar -czf store.tar.gz plyfleet-store
    - 'curl -fsS --retry 3 -H "JOB-TOKEN: $CI_JOB_TOKEN" --upload-file store.tar.gz "$STORE_URL"'
    - plyfleet report plyfleet-pages --db plyfleet-store/plyfleet.db
    - exit $status
  artifacts:
    when: always
    paths: [plyfleet-pages, plyfleet-summary.md]
    reports:
      junit: plyfleet-junit.xml

pages:
  extends: .plyfleet
  stage: deploy
  needs: [plyfleet-test]
  variables:
    GIT_STRATEGY: none
  script:
    - rm -rf public
    - mv plyfleet-pages public
  artifacts:
    paths: [public]
