"""The decisions about one camera stream. No module here imports ROS or reads a clock, so `ocst track` shares them."""
