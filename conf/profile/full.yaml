# @package _global_
labels: ../../labels
promote: true
corpus:
  generated: 440
  qcircuitbench: 200
  max_kilobytes: 60
  barred: ${labels}/evaluation.jsonl.gz
