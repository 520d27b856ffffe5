# Deployments for teams with their own Prefect server and workers: see docs/operations.md.
# The workers need Kesou installed and the workspace on their disk, so there is no code to pull.
name: kesou

pull:
  - prefect.deployments.steps.set_working_directory:
      directory: "{{ $KESOU_WORKSPACE }}"

definitions:
  shared: &shared
    parameters:
      workspace: "{{ $KESOU_WORKSPACE }}"
    work_pool:
      name: kesou
    # The workspace's own lock keeps runs apart. A killed run would keep a slot of Prefect's, and block the next.
    concurrency_limit: null

deployments:
  - <<: *shared
    name: nightly
    entrypoint: kesou.flows.pipeline.run
    schedules:
      - cron: "0 2 * * *"
        timezone: Asia/Shanghai
  - <<: *shared
    name: rebuild
    entrypoint: kesou.flows.pipeline.build
  - <<: *shared
    name: housekeeping
    entrypoint: kesou.flows.pipeline.housekeep
    schedules:
      - cron: "0 14 * * *"
        timezone: Asia/Shanghai
