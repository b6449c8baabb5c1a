# Alert rules for the gateway's /metrics. They assume a scrape job named "stormjib".
groups:
  - name: stormjib
    rules:
      - alert: StormjibDown
        expr: up{job="stormjib"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "The gateway at {{ $labels.instance }} does not answer."

      # Callers' own faults and refusals by a budget are no outage.
      - alert: StormjibErrorRate
        expr: |
          sum(rate(stormjib_errors_total{error_type!~"bad_request|bad_header|content_policy|context_length|unknown_model|no_target|budget_exceeded"}[5m]))
            / sum(rate(stormjib_calls_total{stormjib_outcome!="aborted"}[5m])) > 0.05
          and sum(increase(stormjib_calls_total[5m])) >= 20
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls are failing."

      - alert: StormjibSlowFirstContent
        expr: histogram_quantile(0.95, sum by (le) (rate(gen_ai_client_operation_time_to_first_chunk_seconds_bucket[5m]))) > 30
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "One stream in twenty waits over {{ $value | humanizeDuration }} for its first content."

      - alert: StormjibBreakerOpen
        expr: sum by (stormjib_target) (stormjib_breaker_state{stormjib_state=~"open|half-open"}) > 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.stormjib_target }} is failing."

      - alert: StormjibTargetUnusable
        expr: max by (stormjib_target) (max_over_time(stormjib_breaker_state{stormjib_state="unusable"}[5m])) > 0
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.stormjib_target }} has a bad key or no credit, or is gone."

      - alert: StormjibBackupBlocked
        expr: max by (stormjib_route, stormjib_target, stormjib_obstacle) (stormjib_backup_blocked) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.stormjib_target }} could not take calls for {{ $labels.stormjib_route }}: {{ $labels.stormjib_obstacle }}"

      - alert: StormjibBudgetNearlySpent
        expr: max by (stormjib_budget) (stormjib_budget_used_ratio) >= 0.8
        labels: { severity: warning }
        annotations:
          summary: "The budget {{ $labels.stormjib_budget }} is {{ $value | humanizePercentage }} spent."

      - alert: StormjibBudgetRefusing
        expr: sum(increase(stormjib_errors_total{error_type="budget_exceeded"}[5m])) > 0
        labels: { severity: critical }
        annotations:
          summary: "A budget is refusing calls."
