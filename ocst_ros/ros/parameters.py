"""Every setting as a described ROS parameter that can be changed while the node runs."""

from collections.abc import Callable, Mapping
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from ocst_ros.settings import Setting
from ocst_ros.stream.settings import PARAMETERS


def declare_parameters(node: Node, values: Mapping[str, Any]) -> None:
    for name, setting in PARAMETERS.items():
        node.declare_parameter(name, values.get(name, setting.default), _descriptor(setting))
    use_sim_time = values.get("use_sim_time", False)
    if not isinstance(use_sim_time, bool):
        raise ValueError(f"use_sim_time is {use_sim_time!r}, but must be true or false")
    node.set_parameters([Parameter("use_sim_time", value=use_sim_time)])


def watch_parameters(node: Node, configure: Callable[[dict[str, Any]], None]) -> None:
    """Pass each set of changes to `configure`, whose ValueError refuses them all."""

    def apply(parameters: list[Parameter]) -> SetParametersResult:
        try:
            configure({parameter.name: parameter.value for parameter in parameters})
        except ValueError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(apply)


def _descriptor(setting: Setting) -> ParameterDescriptor:
    # Dynamic typing lets 20 stand for 20.0, and a list for a box. `configure` checks the type instead.
    descriptor = ParameterDescriptor(
        description=setting.description, additional_constraints=setting.allowed, dynamic_typing=True
    )
    if setting.limits:
        low, high = setting.limits
        if isinstance(setting.default, float):
            descriptor.floating_point_range = [FloatingPointRange(from_value=float(low), to_value=float(high))]
        else:
            descriptor.integer_range = [IntegerRange(from_value=int(low), to_value=int(high), step=1)]
    return descriptor
