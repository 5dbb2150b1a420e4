# Several consoles report the same deployment, so the rules take `max` where a sum would double.
groups:
  - name: feedsift
    rules:
      - alert: FeedsiftConsoleDown
        expr: absent(up{job="feedsift"} == 1)
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No console can be scraped, so the other alerts are blind.

      - alert: FeedsiftServerDown
        expr: max by (server) (feedsift_server_up) == 0
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.server }} does not answer."

      - alert: FeedsiftNoWorkers
        expr: max(feedsift_workers) == 0
        labels: { severity: critical }
        annotations:
          summary: No worker is serving.

      - alert: FeedsiftNoTrainer
        expr: max(feedsift_parts{part="trainer"}) == 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: No trainer runs, so the pool does not fill and labels have no effect.

      - alert: FeedsiftPartStuck
        expr: feedsift_part_stalled_seconds > 30
        labels: { severity: critical }
        annotations:
          summary: "The {{ $labels.part }} at {{ $labels.instance }} is stuck."

      - alert: FeedsiftConnectorDown
        expr: max by (part) (feedsift_connector_up) == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.part }} is not connected."

      - alert: FeedsiftLagHigh
        expr: max by (topic) (feedsift_lag_seconds) > 60
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "Posts of {{ $labels.topic }} wait more than a minute."

      # Posts have waited all this time and the offset has not moved. An idle topic is no stall.
      - alert: FeedsiftPartitionStalled
        expr: >-
          max by (topic, partition) (feedsift_lag_posts) > 0
          and max by (topic, partition) (changes(feedsift_committed_offset[30s])) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "Partition {{ $labels.partition }} of {{ $labels.topic }} is not being served."

      - alert: FeedsiftPostsNearExpiry
        expr: max by (topic) (feedsift_retention_used) >= 0.5
        labels: { severity: critical }
        annotations:
          summary: "Waiting posts of {{ $labels.topic }} are halfway to being deleted unread."

      - alert: FeedsiftPostsExpired
        expr: max by (topic) (max_over_time(feedsift_expired_posts[10m])) > 0
        labels: { severity: critical }
        annotations:
          summary: "Kafka deleted posts of {{ $labels.topic }} before a worker read them."

      - alert: FeedsiftDeadLetters
        expr: max(increase(feedsift_dead_topic_writes_total[10m])) > 0
        labels: { severity: warning }
        annotations:
          summary: Records went to the dead topic; see `feedsift dead list`.

      - alert: FeedsiftStoreLagHigh
        expr: max(feedsift_store_lag_seconds) > 60
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The review store is over a minute behind, so moderators see flags late.

      - alert: FeedsiftStoreFull
        expr: max(feedsift_store_full) == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The review store is full, so flags wait in Kafka; raise learning.store_gb.

      # A store that takes no writes cannot record its own lag.
      - alert: FeedsiftStoreBlocked
        expr: max(max_over_time(feedsift_store_blocked[1m])) == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The trainer cannot fill the review store; `feedsift status` says why.

      - alert: FeedsiftWave
        expr: max(feedsift_waves) > 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: A sender or a contact that behaves like a scam waits at the top of the pool.

      - alert: FeedsiftBurst
        expr: max(feedsift_bursts) > 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: A fast-growing campaign waits at the top of the pool.

      - record: source_action:feedsift_posts:increase5m
        expr: max by (source, action) (increase(feedsift_posts_total[5m]))

      - record: source:feedsift_flag_share:5m
        expr: >-
          sum by (source) (source_action:feedsift_posts:increase5m{action="flag"})
          / sum by (source) (source_action:feedsift_posts:increase5m)

      # Three times its share of the hour before, one point more, and enough flags to mean it.
      - alert: FeedsiftFlagRateJump
        expr: >-
          source:feedsift_flag_share:5m
          > 0.01 + 3 * (
            max by (source) (increase(feedsift_posts_total{action="flag"}[1h] offset 15m))
            / sum by (source) (
              max by (source, action) (increase(feedsift_posts_total[1h] offset 15m))
            )
          )
          and sum by (source) (source_action:feedsift_posts:increase5m{action="flag"}) >= 20
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "The flag rate of {{ $labels.source }} has jumped: a campaign, or a bad model."

      - alert: FeedsiftOldReviews
        expr: max(feedsift_pool_oldest_seconds) > 4 * 3600
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: A post has waited more than four hours for a moderator.

      - alert: FeedsiftGateRefusals
        expr: max(feedsift_gate_refusals) >= 3
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: The gate refused three models in a row; see the Models page.
