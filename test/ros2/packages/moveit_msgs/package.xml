<?xml version="1.0"?>
<package format="3">
  <name>moveit_msgs</name>
  <version>0.0.0</version>
  <description>The members of moveit_msgs that Reins sends, which the wheels lack</description>
  <maintainer email="tests@example.com">Reins tests</maintainer>
  <license>Apache-2.0</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
