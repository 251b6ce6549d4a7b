# Every key of a robot file. Only `id` is required. A line that ends in "# default" shows the value that
# applies when the key is left out. Paths are relative to this file. "reins check FILE" finds mistakes.
#
# An address is one of:
#   ros2:/topic     a ROS 2 topic, service or action
#   lcm:CHANNEL     an LCM channel
#   socket          a program of yours, in any language, on the bridge's unix socket

version: 1 # default

# The robot's name on a hub.
id: rover

cameras:
  front:
    # An address, a device, rtsp://..., http://... (MJPEG), a video file, or "whip" for a WHIP sender.
    from: /dev/video0
    max_hz: 30 # default
    # A larger picture is scaled down.
    max_width: 1920 # default
    max_height: 1920 # default
    # In bits per second. A narrower link lowers it.
    max_bitrate: 2500000 # default
    # Of the JPEG frames for programs, and for pages that cannot take H.264, from 1 to 100.
    quality: 75 # default
    # Who makes the H.264: robot, farm (from the robot's JPEG frames) or farm-pull (from an RTSP camera).
    encode: robot # default
    # For cameras that ffmpeg reads: a hardware encoder, and the size, rate and format to ask of the device.
    encoder: h264_v4l2m2m
    size: 1280x720
    rate: 30
    input_format: mjpeg
    # For the lane that the cockpit draws: the picture's width in degrees, and where the camera is, in metres and radians.
    # A positive pitch looks down. Left out, a ROS 2 camera's come from camera_info and tf.
    fov_degrees: 70
    mount: { x: 0.2, y: 0, z: 0.4, roll: 0, pitch: 0.3, yaw: 0 }
  ribbon:
    # In place of "from": a program that writes H.264 or MJPEG to standard output, and its arguments. No shell reads them.
    command: [rpicam-vid, -t, 0, -n, --codec, mjpeg, --flush, -o, "-"]

# Each is an ALSA name ("arecord -L" and "aplay -L" list them) or pulse:NAME. A microphone may be a sound file.
audio:
  # Captured only while someone listens.
  microphone: hw:1,0
  # For push-to-talk, by drivers and admins.
  speaker: default

# Encrypts pictures and sound end to end, and turns off every path that would show a hub a picture. The file
# holds one line of 12 characters or more. Left out, the variable REINS_MEDIA_PASSPHRASE does the same, if set.
# media_passphrase_file: /etc/reins/media-passphrase

channels:
  # From the robot.
  health:
    from: socket
    # For ROS 2 and LCM the default is the message as it is. For what the panels draw, use pose.json.v1,
    # path.json.v1, scan.f32.v1, costmap.zlib.v1, voxels.zlib.v1 or stats.json.v1.
    encoding: json.v1 # default
    # reliable: complete and in order. latest: only the newest waits. lossy: single packets, for fast telemetry.
    delivery: reliable # default
    max_hz: 10 # default
    # Send every message, one per interval, in place of sampling them.
    paced: false # default
    # Give each new viewer the last message.
    resend_on_subscribe: false # default
  cloud:
    from: ros2:/points
    encoding: voxels.zlib.v1
    # For the encoder: here, a voxel's side in metres.
    params: { res: 0.1 }
  # These two names are built in, as a pose and as a costmap.
  odom: { from: "ros2:/odom" }
  global_costmap: { from: "ros2:/map" }
  # Each match of a pattern becomes a channel of its own.
  diagnostics: { from: "ros2:/diagnostics/*" }

  # To the robot.
  goal:
    to: ros2:/goal_pose
    # The message's type, where it cannot be discovered.
    type: geometry_msgs/msg/PoseStamped
    # Left out, it is none, and nobody can publish.
    publish: shared
    # Refused while the emergency stop is latched, or someone else drives.
    moves: true
    # Only for keys with this scope.
    required_scope: navigate

# Without this section the robot can be watched, but not driven.
drive:
  # An address, or jsonrpc:/path/of.sock. No channel may write to it.
  to: lcm:CMD_VEL
  # For LCM: the type that the base takes.
  type: geometry_msgs.Twist # default
  # In m/s and rad/s. Shift multiplies both by the boost.
  max_linear: 0.8 # default
  max_angular: 1 # default
  boost: 1 # default
  # A moving robot stops after this long without a valid command.
  watchdog_ms: 300 # default
  # How often a driver repeats its command.
  publish_hz: 30 # default
  # A command that took longer, there and back, is dropped.
  max_age_ms: 500 # default
  # The robot stops when the driver's picture is older.
  max_video_age_ms: 700 # default
  # There is an alarm if odometry does not show rest this long after a stop.
  stop_within_ms: 1500 # default
  # Refuse drivers that have no picture, and timed moves.
  needs_picture: false # default
  # The limit when reversing. Left out, it is half of max_linear.
  max_reverse: 0.4 # default
  # A camera that faces back. Drivers then reverse only while they look at it.
  rear_camera: ribbon
  # Beyond this delay of picture and command together, the speed limits fall.
  full_speed_delay_ms: 250 # default
  # In m/s², and in rad/s² for turning on the spot. Left out, there is no limit. Slowing down never has one.
  max_acceleration: 1
  max_angular_acceleration: 3
  # The robot from above, in metres: its radius, or its corners in order as [x, y], with x forward and y left.
  footprint: [[0.3, 0.2], [-0.3, 0.2], [-0.3, -0.2], [0.3, -0.2]]
  # How hard the base brakes at the least, in m/s², and how long it takes to begin.
  braking: 1 # default
  reaction_ms: 100 # default
  # The obstacle guard. It needs the footprint.
  obstacles:
    # LaserScan or PointCloud2: one address, or a list of up to 8.
    from: ros2:/scan
    # The clearance that the robot keeps, in metres.
    margin: 0.05 # default
    # In m/s: where no sensor sees, and while the driver creeps.
    crawl: 0.1 # default
    # A sensor whose newest reading is older counts as silent.
    timeout_ms: 500 # default
    # A cloud's points count between these heights in the base's frame.
    min_height: 0.05 # default
    max_height: 1.5 # default
    # The frame of the footprint. Left out, it is base_footprint or base_link.
    base_frame: base_link
    # In place of tf: where a single sensor is on the base, in metres and radians.
    mount: { x: 0.2, y: 0, z: 0.3, roll: 0, pitch: 0, yaw: 0 }
  # A gamepad on the robot. It overrides any remote driver.
  local: ros2:/cmd_vel_joy
  # The base's measured velocity. Left out, it is the source of the channel odom, if that has a velocity.
  odometry: ros2:/odom
  # Every stop cancels the goals here. One address, or a list. One of Nav2's actions stands for all of them.
  cancel: ros2:/navigate_to_pose
  # True while the emergency stop is latched.
  lock: ros2:/e_stop
  # Where the joints are, for the streams that command positions. Left out, it is the source of the channel "joints".
  joint_states: ros2:/joint_states
  # Further command streams: see docs/connect/arms.md. A robot with streams and no base leaves "to" out above.
  # A list of names, such as [light], passes any numbers to the socket.
  streams:
    tool:
      # twist, velocity, position, gripper or head
      kind: twist
      to: ros2:/servo_node/delta_twist_cmds
      frame: base_link
      # Only one stream of a group runs at a time.
      group: arm
    gripper:
      kind: gripper
      to: ros2:/gripper_controller/gripper_cmd
      # In the order that the controller takes them. The rate is the most that a value changes in a second.
      # "grips" marks a gripper's joint among an arm's, so that a stop keeps its grip. A stream of the kind gripper does not need it.
      axes:
        - { name: finger_joint, min: 0, max: 0.8, rate: 1, grips: true }
      closes_at: max
      max_effort: 50
    light_arm:
      kind: velocity
      to: lcm:LIGHT_ARM
      # For LCM: the type, and the array that takes the values or the member that takes each.
      type: geometry_msgs.Twist
      members: [angular.z]
      axes:
        - { name: light_pan, max: 1 }

# True while anyone can see, hear or drive the robot.
indicator: ros2:/reins/watched

# A ROS 2 service through which the robot asks for a person. See docs/drive/help.md.
help:
  service: ros2:/reins/ask_for_help
  # Any service type. The request's first string is the reason. Left out, it is std_srvs/srv/Trigger.
  type: std_srvs/srv/Trigger
  # For a request that holds no reason.
  reason: The robot is stuck
  # A String with each change of a request, as JSON.
  status: ros2:/reins/help_status

# The cockpit's panels. Left out, they follow from the cameras and channels.
layout: [front, { column: [{ map: { costmap: global_costmap, pose: odom, goal: goal } }, teleop] }]

# Where the PIN signs in: local (the robot's own hub) or everywhere.
pin: local # default

# With "ask", a program on the socket accepts or declines each session.
consent: auto # default

# The robot's JSON-RPC daemons. Add "image: api.binpb" for services of your own, as a buf image.
api:
  sockets: { robot: /run/robotd.sock, config: /run/configd.sock }
  # The daemon that keeps the PIN, if Reins should not.
  pin_daemon: config
  # Where the bridge listens for the robot's software and its BLE daemon. Left out, in the robot's folder.
  local: /run/reins/api.sock
  ble: /run/reins/ble.sock

# What --record keeps, beside commands, outputs, causes and leases.
record:
  channels: [odom]
  max_mb: 256 # default
  # What an incident keeps on each side of its mark, and the room for all kept incidents.
  before_s: 120 # default
  after_s: 60 # default
  incidents_mb: 512 # default

# Demonstrations for training. A robot that can be driven records them without this section too.
episodes:
  # Left out, it is in the state folder.
  folder: episodes
  # Left out, every camera. Joints and poses are always kept, and `channels` adds to them.
  cameras: [front]
  channels: [odom]
  max_s: 600 # default
  max_mb: 20000 # default

ros2:
  # For names with no leading slash.
  namespace: rover
  # The frame of the cockpit's map. Left out, it is "map" or the root of the tf tree.
  map_frame: map
  # The interpreter that has rclpy.
  python: python3

lcm:
  # LCM_DEFAULT_URL, where it is set, replaces this default.
  url: udpm://239.255.76.67:7667?ttl=0 # default
  # Files and folders of .lcm definitions, such as [lcmtypes].
  schemas: []
  # The members of the base's type that hold the speeds.
  twist: { vx: linear.x, vy: linear.y, wz: angular.z } # default
  # For joint states in a type of your own: the array of positions, and their joints if the message names none.
  joint_states: { member: position, names: [light_pan] }
