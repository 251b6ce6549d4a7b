id: cart
cameras:
  front: { from: socket }
  wrist: { from: socket }
  unplugged: { from: socket }
channels:
  state: { from: socket, max_hz: 60 }
  dock: { to: socket, publish: shared }
episodes:
  cameras: [front, wrist]
drive:
  to: socket
  max_linear: 0.5
  # A busy machine must neither stop nor slow the twists that the tests expect. Some tests wait for these limits.
  watchdog_ms: 1000
  max_age_ms: 1000
  max_video_age_ms: 1400
  full_speed_delay_ms: 60000
  joint_states: socket
  streams:
    arm:
      kind: position
      to: socket
      axes:
        - { name: shoulder, min: -1, max: 1, rate: 10 }
        - { name: elbow, min: -1, max: 1, rate: 10 }
