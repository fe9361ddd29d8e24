<?xml version="1.0" encoding="UTF-8"?>
<!-- Room in shared memory for four 1080p colour images. The default segment of 512 kB is smaller than one, so a
     publisher overwrites an image's start before it is read. The segment belongs to the process that sends.
     If you have a profile of your own, copy this transport into it. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>ocst_ros_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>25165824</segment_size>
      <port_queue_capacity>4096</port_queue_capacity>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="ocst_ros" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>ocst_ros_shared_memory</transport_id>
      </userTransports>
      <!-- UDP is left to ROS: one declared here would reach other hosts in spite of ROS_LOCALHOST_ONLY. -->
      <useBuiltinTransports>true</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
