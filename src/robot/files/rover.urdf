<?xml version="1.0"?>
<!-- A rover of 40 kg that steers by skidding. Its rear axle rocks, so that all four wheels bear. -->
<robot name="rover">
  <material name="white"><color rgba="0.89 0.9 0.92 1"/></material>
  <material name="steel"><color rgba="0.62 0.64 0.68 1"/></material>
  <material name="charcoal"><color rgba="0.2 0.21 0.23 1"/></material>
  <material name="orange"><color rgba="0.95 0.51 0.17 1"/></material>
  <link name="chassis">
    <inertial><origin xyz="0.02 0 0.08"/><mass value="30"/><inertia ixx="0.5" iyy="1.1" izz="1.4" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.1"/><geometry><box size="0.62 0.36 0.16"/></geometry><material name="white"/></visual>
    <visual><origin xyz="-0.03 0 0.19"/><geometry><box size="0.5 0.44 0.012"/></geometry><material name="orange"/></visual>
    <visual><origin xyz="0.26 0 0.28"/><geometry><cylinder radius="0.012" length="0.2"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.265 0 0.39"/><geometry><box size="0.05 0.12 0.045"/></geometry><material name="charcoal"/></visual>
    <visual><origin xyz="0.25 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.018" length="0.5"/></geometry><material name="steel"/></visual>
    <collision><origin xyz="0 0 0.1"/><geometry><box size="0.62 0.36 0.16"/></geometry></collision>
  </link>
  <joint name="axle_joint" type="revolute">
    <parent link="chassis"/><child link="axle"/><origin xyz="-0.25 0 0"/>
    <axis xyz="1 0 0"/><limit lower="-0.3" upper="0.3" effort="0" velocity="0"/><dynamics damping="2"/>
  </joint>
  <link name="axle">
    <inertial><origin xyz="0 0 0"/><mass value="2"/><inertia ixx="0.04" iyy="0.001" izz="0.04" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.018" length="0.5"/></geometry><material name="steel"/></visual>
  </link>
  <joint name="FR_wheel_joint" type="continuous">
    <parent link="chassis"/><child link="FR_wheel"/><origin xyz="0.25 -0.28 0"/>
    <axis xyz="0 1 0"/><limit effort="20" velocity="10"/>
  </joint>
  <link name="FR_wheel">
    <inertial><origin xyz="0 0 0"/><mass value="2"/><inertia ixx="0.012" iyy="0.02" izz="0.012" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.12" length="0.1"/></geometry><material name="charcoal"/></visual>
    <visual><origin xyz="0 0 0"/><geometry><box size="0.2 0.104 0.025"/></geometry><material name="steel"/></visual>
    <collision><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.12" length="0.1"/></geometry></collision>
  </link>
  <joint name="FL_wheel_joint" type="continuous">
    <parent link="chassis"/><child link="FL_wheel"/><origin xyz="0.25 0.28 0"/>
    <axis xyz="0 1 0"/><limit effort="20" velocity="10"/>
  </joint>
  <link name="FL_wheel">
    <inertial><origin xyz="0 0 0"/><mass value="2"/><inertia ixx="0.012" iyy="0.02" izz="0.012" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.12" length="0.1"/></geometry><material name="charcoal"/></visual>
    <visual><origin xyz="0 0 0"/><geometry><box size="0.2 0.104 0.025"/></geometry><material name="steel"/></visual>
    <collision><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.12" length="0.1"/></geometry></collision>
  </link>
  <joint name="RR_wheel_joint" type="continuous">
    <parent link="axle"/><child link="RR_wheel"/><origin xyz="0 -0.28 0"/>
    <axis xyz="0 1 0"/><limit effort="20" velocity="10"/>
  </joint>
  <link name="RR_wheel">
    <inertial><origin xyz="0 0 0"/><mass value="2"/><inertia ixx="0.012" iyy="0.02" izz="0.012" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.12" length="0.1"/></geometry><material name="charcoal"/></visual>
    <visual><origin xyz="0 0 0"/><geometry><box size="0.2 0.104 0.025"/></geometry><material name="steel"/></visual>
    <collision><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.12" length="0.1"/></geometry></collision>
  </link>
  <joint name="RL_wheel_joint" type="continuous">
    <parent link="axle"/><child link="RL_wheel"/><origin xyz="0 0.28 0"/>
    <axis xyz="0 1 0"/><limit effort="20" velocity="10"/>
  </joint>
  <link name="RL_wheel">
    <inertial><origin xyz="0 0 0"/><mass value="2"/><inertia ixx="0.012" iyy="0.02" izz="0.012" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.12" length="0.1"/></geometry><material name="charcoal"/></visual>
    <visual><origin xyz="0 0 0"/><geometry><box size="0.2 0.104 0.025"/></geometry><material name="steel"/></visual>
    <collision><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.12" length="0.1"/></geometry></collision>
  </link>
</robot>
