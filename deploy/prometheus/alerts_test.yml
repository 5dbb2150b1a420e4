# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 15s

tests:
  - name: a console that is gone
    interval: 1m
    input_series:
      - series: up{job="feedsift"}
        values: 1x4 0x5
    alert_rule_test:
      - { alertname: FeedsiftConsoleDown, eval_time: 4m, exp_alerts: [] }
      - alertname: FeedsiftConsoleDown
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: "critical" }
            exp_annotations:
              summary: "No console can be scraped, so the other alerts are blind."

  - name: a server that does not answer
    interval: 1m
    input_series:
      - series: feedsift_server_up{server="kafka"}
        values: 1x4 0x5
      - series: feedsift_server_up{server="redis"}
        values: 1x10
    alert_rule_test:
      - { alertname: FeedsiftServerDown, eval_time: 4m, exp_alerts: [] }
      - alertname: FeedsiftServerDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: "critical", server: "kafka" }
            exp_annotations:
              summary: "kafka does not answer."

  - name: stopped workers, at once
    interval: 1m
    input_series:
      - series: feedsift_workers
        values: 2 1 0 0
    alert_rule_test:
      - { alertname: FeedsiftNoWorkers, eval_time: 1m, exp_alerts: [] }
      - alertname: FeedsiftNoWorkers
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: "critical" }
            exp_annotations:
              summary: "No worker is serving."

  - name: no trainer, but not a restart
    interval: 1m
    input_series:
      - series: feedsift_parts{part="trainer"}
        values: 1 0 1 0x5
    alert_rule_test:
      - { alertname: FeedsiftNoTrainer, eval_time: 2m, exp_alerts: [] }
      - alertname: FeedsiftNoTrainer
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: "warning" }
            exp_annotations:
              summary: "No trainer runs, so the pool does not fill and labels have no effect."

  - name: a stuck process
    interval: 1m
    input_series:
      - series: feedsift_part_stalled_seconds{part="worker", instance="a"}
        values: 0 1 61
    alert_rule_test:
      - { alertname: FeedsiftPartStuck, eval_time: 1m, exp_alerts: [] }
      - alertname: FeedsiftPartStuck
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: "critical", part: "worker", instance: "a" }
            exp_annotations:
              summary: "The worker at a is stuck."

  - name: a connector that stays away
    interval: 1m
    input_series:
      - series: feedsift_connector_up{part="connect:smpp"}
        values: 1 0x9
    alert_rule_test:
      - { alertname: FeedsiftConnectorDown, eval_time: 4m, exp_alerts: [] }
      - alertname: FeedsiftConnectorDown
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: "warning", part: "connect:smpp" }
            exp_annotations:
              summary: "connect:smpp is not connected."

  - name: lasting lag, but not a spike
    interval: 1m
    input_series:
      - series: feedsift_lag_seconds{topic="posts", partition="0"}
        values: 0 90 0 70+60x5
    alert_rule_test:
      - { alertname: FeedsiftLagHigh, eval_time: 2m, exp_alerts: [] }
      - alertname: FeedsiftLagHigh
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: "warning", topic: "posts" }
            exp_annotations:
              summary: "Posts of posts wait more than a minute."

  - name: a stalled partition, but not an idle or a busy one
    interval: 5s
    input_series:
      - series: feedsift_lag_posts{topic="posts", partition="0"}
        values: 0x20 5x30
      - series: feedsift_committed_offset{topic="posts", partition="0"}
        values: 9x51
      - series: feedsift_lag_posts{topic="posts", partition="1"}
        values: 0x51
      - series: feedsift_committed_offset{topic="posts", partition="1"}
        values: 9x51
      - series: feedsift_lag_posts{topic="posts", partition="2"}
        values: 900x51
      - series: feedsift_committed_offset{topic="posts", partition="2"}
        values: 0+100x51
    alert_rule_test:
      - { alertname: FeedsiftPartitionStalled, eval_time: 2m, exp_alerts: [] }
      - alertname: FeedsiftPartitionStalled
        eval_time: 4m
        exp_alerts:
          - exp_labels: { severity: "critical", topic: "posts", partition: "0" }
            exp_annotations:
              summary: "Partition 0 of posts is not being served."

  - name: a backlog that nears its topic's retention
    interval: 1m
    input_series:
      - series: feedsift_retention_used{topic="posts", partition="0"}
        values: 0 0.49 0.5
    alert_rule_test:
      - { alertname: FeedsiftPostsNearExpiry, eval_time: 1m, exp_alerts: [] }
      - alertname: FeedsiftPostsNearExpiry
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: "critical", topic: "posts" }
            exp_annotations:
              summary: "Waiting posts of posts are halfway to being deleted unread."

  - name: posts lost to retention, after the workers moved on
    interval: 1m
    input_series:
      - series: feedsift_expired_posts{topic="posts", partition="0"}
        values: 0 0 40 0x3
    alert_rule_test:
      - { alertname: FeedsiftPostsExpired, eval_time: 1m, exp_alerts: [] }
      - alertname: FeedsiftPostsExpired
        eval_time: 4m
        exp_alerts:
          - exp_labels: { severity: "critical", topic: "posts" }
            exp_annotations:
              summary: "Kafka deleted posts of posts before a worker read them."

  - name: new dead letters, but not old ones
    interval: 1m
    input_series:
      - series: feedsift_dead_topic_writes_total
        values: 7x10 8x3
    alert_rule_test:
      - { alertname: FeedsiftDeadLetters, eval_time: 10m, exp_alerts: [] }
      - alertname: FeedsiftDeadLetters
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: "warning" }
            exp_annotations:
              summary: "Records went to the dead topic; see `feedsift dead list`."

  - name: a wave
    interval: 1m
    input_series:
      - series: feedsift_waves
        values: 0 0 1x3
    alert_rule_test:
      - { alertname: FeedsiftWave, eval_time: 1m, exp_alerts: [] }
      - alertname: FeedsiftWave
        eval_time: 4m
        exp_alerts:
          - exp_labels: { severity: "warning" }
            exp_annotations:
              summary: "A sender or a contact that behaves like a scam waits at the top of the pool."

  - name: a burst
    interval: 1m
    input_series:
      - series: feedsift_bursts
        values: 0 0 1x3
    alert_rule_test:
      - { alertname: FeedsiftBurst, eval_time: 1m, exp_alerts: [] }
      - alertname: FeedsiftBurst
        eval_time: 4m
        exp_alerts:
          - exp_labels: { severity: "warning" }
            exp_annotations:
              summary: "A fast-growing campaign waits at the top of the pool."

  - name: a jump in flags, but not a high, steady rate or a handful
    interval: 1m
    input_series:
      - series: feedsift_posts_total{source="sms", action="pass"}
        values: 0+1000x40
      - series: feedsift_posts_total{source="sms", action="flag"}
        values: 0+5x30 350+200x9
      - series: feedsift_posts_total{source="ads", action="pass"}
        values: 0+1000x40
      - series: feedsift_posts_total{source="ads", action="flag"}
        values: 0+400x40
      - series: feedsift_posts_total{source="tiny", action="pass"}
        values: 0+5x40
      - series: feedsift_posts_total{source="tiny", action="flag"}
        values: 0x30 1+1x9
    alert_rule_test:
      - { alertname: FeedsiftFlagRateJump, eval_time: 30m, exp_alerts: [] }
      - alertname: FeedsiftFlagRateJump
        eval_time: 38m
        exp_alerts:
          - exp_labels: { severity: "warning", source: "sms" }
            exp_annotations:
              summary: "The flag rate of sms has jumped: a campaign, or a bad model."

  - name: old reviews
    interval: 1m
    input_series:
      - series: feedsift_pool_oldest_seconds
        values: 14000+60x30
    alert_rule_test:
      - { alertname: FeedsiftOldReviews, eval_time: 10m, exp_alerts: [] }
      - alertname: FeedsiftOldReviews
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: "warning" }
            exp_annotations:
              summary: "A post has waited more than four hours for a moderator."

  - name: repeated refusals, but not two
    interval: 1m
    input_series:
      - series: feedsift_gate_refusals
        values: 0 1 2 2 2 3x3
    alert_rule_test:
      - { alertname: FeedsiftGateRefusals, eval_time: 4m, exp_alerts: [] }
      - alertname: FeedsiftGateRefusals
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: "warning" }
            exp_annotations:
              summary: "The gate refused three models in a row; see the Models page."

  - name: a store that stays behind, but not a short wave
    interval: 1m
    input_series:
      - series: feedsift_store_lag_seconds
        values: 0 90 200 90 0 100+60x10
    alert_rule_test:
      - { alertname: FeedsiftStoreLagHigh, eval_time: 3m, exp_alerts: [] }
      - alertname: FeedsiftStoreLagHigh
        eval_time: 11m
        exp_alerts:
          - exp_labels: { severity: "warning" }
            exp_annotations:
              summary: "The review store is over a minute behind, so moderators see flags late."

  - name: a store that is full
    interval: 1m
    input_series:
      - series: feedsift_store_full
        values: 0x3 1x5
    alert_rule_test:
      - { alertname: FeedsiftStoreFull, eval_time: 4m, exp_alerts: [] }
      - alertname: FeedsiftStoreFull
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: "critical" }
            exp_annotations:
              summary: "The review store is full, so flags wait in Kafka; raise learning.store_gb."

  - name: a store that takes next to no writes, but not a moment of that
    interval: 30s
    input_series:
      - series: feedsift_store_blocked
        values: 0 1 0x6 1 1 0 1 1 0 1 1 1
    alert_rule_test:
      - { alertname: FeedsiftStoreBlocked, eval_time: 3m, exp_alerts: [] }
      - alertname: FeedsiftStoreBlocked
        eval_time: 8m
        exp_alerts:
          - exp_labels: { severity: "critical" }
            exp_annotations:
              summary: "The trainer cannot fill the review store; `feedsift status` says why."
