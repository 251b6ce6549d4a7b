id: bench
cameras:
  front: { from: socket }
  wrist: { from: socket }
channels:
  state: { from: socket, max_hz: 60 }
drive:
  to: socket
  streams: [action]
