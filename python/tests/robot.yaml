id: cart
cameras:
  front: { from: socket }
  wrist: { from: socket }
  unplugged: { from: socket }
channels:
  state: { from: socket, max_hz: 60 }
  dock: { to: socket, publish: shared }
drive:
  to: socket
  max_linear: 0.5
  streams: [lights]
