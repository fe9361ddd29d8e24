"""The node and the replay. Modules that say "Imports no ROS" hold the decisions, and `ocst track` shares them."""
