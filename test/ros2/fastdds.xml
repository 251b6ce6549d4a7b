<?xml version="1.0"?>
<!-- A node that misses another's first announcements waits three seconds for the next. This shortens that wait. -->
<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="tests" is_default_profile="true">
    <rtps>
      <builtin>
        <discovery_config>
          <leaseAnnouncement>
            <sec>0</sec>
            <nanosec>200000000</nanosec>
          </leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
