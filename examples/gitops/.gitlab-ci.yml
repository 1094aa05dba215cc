# For hosted runners. The project's variables give SPACE_IMAGE, SPACE_SERVER and the two tokens.
stages: [review, staging, production]

default:
  image: $SPACE_IMAGE

variables:
  GIT_DEPTH: "0" # to tell whether a commit is behind the one that was applied
  SPACE_SERVER: "" # so that a project which lacks the variable gets an error, and no embedded stack
  SPACE_TOKEN: $SPACE_PLAN_TOKEN

plan:
  stage: review
  rules:
    # A fork's pipeline gets none of this project's variables, so it has no token.
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
  parallel:
    matrix:
      - FLEET: [staging, production]
  resource_group: plan-$CI_MERGE_REQUEST_IID-$FLEET
  script:
    - mkdir -p out
    - status=0
    - space plan "fleets/$FLEET" --without-secrets --format markdown >out/plan.md || status=$?
    # Also after a plan that failed, or the comment would still show an earlier one.
    - bash .gitlab/comment.sh "fleets/$FLEET" out/plan.md
    - exit "$status"

.after-merge:
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  resource_group: apply-$FLEET
  variables:
    SPACE_TOKEN: $SPACE_APPLY_TOKEN

# Saves a plan, and applies it at once. If it needs an approval, the job ends with a warning instead.
.deploy:
  extends: .after-merge
  dependencies: []
  script:
    - mkdir -p out
    - space plan "fleets/$FLEET" --out "out/$FLEET.plan" --fail-on widen,destroy,replace,behind || exit "$?"
    - space apply "out/$FLEET.plan" --lock-timeout 10m
  allow_failure:
    exit_codes: 3
  artifacts:
    when: on_failure
    paths: [out/]
    expire_in: 1 week

# Applies the plan that the deploy job has shown and left.
.approve:
  extends: .after-merge
  when: manual
  allow_failure: true # so that a pipeline which needs no approval does not wait for one
  environment: $FLEET
  script:
    - test -f "out/$FLEET.plan" || { echo "No plan waits for an approval."; exit 1; }
    - space apply "out/$FLEET.plan" --lock-timeout 10m

deploy-staging:
  extends: .deploy
  stage: staging
  variables: {FLEET: staging}

approve-staging:
  extends: .approve
  stage: staging
  needs: [deploy-staging]
  variables: {FLEET: staging}

deploy-production:
  extends: .deploy
  stage: production
  variables: {FLEET: production}

approve-production:
  extends: .approve
  stage: production
  needs: [deploy-production]
  variables: {FLEET: production}

drift:
  stage: review
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  parallel:
    matrix:
      - FLEET: [staging, production]
  script:
    - mkdir -p out
    - space drift "fleets/$FLEET" --without-secrets --format html >"out/drift-$FLEET.html" || true
    - space drift "fleets/$FLEET" --without-secrets
  artifacts:
    when: always
    paths: [out/]
    expire_in: 1 month
