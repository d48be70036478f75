"""ROS 1 and ROS 2 bags as the Navigator's messages. It needs no ROS."""
