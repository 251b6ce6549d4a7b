/** The robot file's `ros2` section. */
export interface Ros2Options {
  /** For names that have no leading slash. */
  namespace?: string;
  /** The frame of the cockpit's map. Unless set it is "map", or the root of a tf tree that has none. */
  mapFrame?: string;
  /** The interpreter that has rclpy. Unless set it is the python3 on PATH. */
  python?: string;
}
