# Prometheus alert rules. They expect a scrape job named kinetune, with a token of the role `metrics`.
groups:
  - name: kinetune
    rules:
      - alert: KinetuneDown
        expr: up{job="kinetune"} == 0 or absent(up{job="kinetune"})
        for: 2m
        labels: {severity: page}
        annotations:
          summary: The API does not answer, or cannot reach the database to check the scraper's token.
      - alert: KinetuneDatabaseDown
        expr: kinetune_database_up == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: The database does not answer, so requests get 503.
      - alert: KinetuneServerErrors
        expr: >
          sum(rate(kinetune_request_seconds_count{status=~"5.."}[5m]))
          / sum(rate(kinetune_request_seconds_count[5m])) > 0.01
        for: 5m
        labels: {severity: page}
        annotations:
          summary: Over 1% of requests fail. The log has each one, by request id.
      - alert: KinetuneSlowPredictions
        expr: histogram_quantile(0.99, sum by (le) (rate(kinetune_request_seconds_bucket{route="predict"}[5m]))) > 0.25
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: Predictions are slow. Add API processes, or raise KINETUNE_CACHE_MB.
      - alert: KinetuneEnrolmentsWaiting
        expr: max(kinetune_job_wait_seconds{queue="personalise"}) > 300
        for: 2m
        labels: {severity: page}
        annotations:
          summary: Enrolments or analyses are not being run. Check Redis and the personalise workers.
      - alert: KinetuneTrainingWaiting
        expr: max(kinetune_job_wait_seconds{queue="train"}) > 3600
        labels: {severity: ticket}
        annotations:
          summary: A training has waited an hour. Check the train workers.
      - alert: KinetuneJobsFailed
        expr: max by (queue) (kinetune_jobs{state="failed"}) > 0
        labels: {severity: ticket}
        annotations:
          summary: Jobs failed in the last hour. The log has each one, by job id.
