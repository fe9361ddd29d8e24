"""What needs rclpy: the node and the replay. Their decisions are made in `stream`."""
