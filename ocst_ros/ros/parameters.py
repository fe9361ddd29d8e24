"""The node with its parameters: ROS's own, and every setting, described and open to change while the node runs."""

from collections.abc import Callable, Mapping
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy import qos
from rclpy.lifecycle import LifecycleNode
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos_overriding_options import QoSOverridingOptions

from ocst_ros.io.parameter_file import NODE_NAME
from ocst_ros.settings import Setting
from ocst_ros.stream.settings import PARAMETERS, QOS_PREFIX, is_ros_parameter

_QOS_CHOICES = {
    "history": qos.HistoryPolicy,
    "reliability": qos.ReliabilityPolicy,
    "durability": qos.DurabilityPolicy,
    "liveliness": qos.LivelinessPolicy,
}
_QOS_NUMBERS = {"depth": 2**31, "deadline": 2**63, "lifespan": 2**63, "liveliness_lease_duration": 2**63}


def remapped_name() -> tuple[str, str]:
    """The name and the namespace that the node will get. They choose its parameters, which must be known first."""
    quiet = [Parameter("start_type_description_service", value=False)]
    temporary = Node(NODE_NAME, enable_rosout=False, start_parameter_services=False, parameter_overrides=quiet)
    try:
        return temporary.get_name(), temporary.get_namespace()
    finally:
        temporary.destroy_node()


class ConfiguredNode(LifecycleNode):
    """Raises ValueError if one of ROS's own parameters has a wrong value. The settings in `values` are checked."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._for_ros = [_ros_parameter(name, value) for name, value in values.items() if is_ros_parameter(name)]
        super().__init__(NODE_NAME, parameter_overrides=self._for_ros)
        for name, setting in PARAMETERS.items():
            self.declare_parameter(name, values.get(name, setting.default), _descriptor(setting))

    def qos_options(self, topic: str, entity: str) -> QoSOverridingOptions:
        """For a "publisher" or a "subscription". Only what the user gave is declared, so the rest can still adapt."""
        prefix = f"{QOS_PREFIX}{self.resolve_topic_name(topic)}.{entity}."
        given = {parameter.name for parameter in self._for_ros}
        policies = [policy for policy in (*_QOS_CHOICES, *_QOS_NUMBERS) if prefix + policy in given]
        return QoSOverridingOptions([getattr(qos.QoSPolicyKind, policy.upper()) for policy in policies])

    def unused_parameters(self) -> list[str]:
        """Those of ROS's own that were given, but that nothing has taken up."""
        return [parameter.name for parameter in self._for_ros if not self.has_parameter(parameter.name)]

    def watch_parameters(self, configure: Callable[[dict[str, Any]], None]) -> None:
        """Pass each set of changes to `configure`, whose ValueError refuses them all."""

        def apply(parameters: list[Parameter]) -> SetParametersResult:
            try:
                configure({parameter.name: parameter.value for parameter in parameters})
            except ValueError as error:
                return SetParametersResult(successful=False, reason=str(error))
            return SetParametersResult(successful=True)

        self.add_on_set_parameters_callback(apply)


def _ros_parameter(name: str, value: Any) -> Parameter:
    """rclpy would meet a wrong value with a traceback, perhaps only when it next subscribes."""
    policy = name.rpartition(".")[2]
    if policy in _QOS_CHOICES:
        choices = [choice.name.lower() for choice in _QOS_CHOICES[policy] if choice.name != "UNKNOWN"]
        value = Setting(name, "", "", choices=tuple(choices)).checked(value)
    elif policy in _QOS_NUMBERS:
        value = Setting(name, 0, "", (0, _QOS_NUMBERS[policy] - 1)).checked(value)
    elif name.startswith(QOS_PREFIX):
        value = str(value)  # No policy has this name, so it will be reported as unused.
    else:
        value = Setting(name, False, "").checked(value)
    return Parameter(name, value=value)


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
