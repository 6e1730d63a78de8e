<?xml version="1.0"?>
<!-- The masses, lengths and limits of a Unitree Go2, from its published description. -->
<robot name="quadruped">
  <material name="white"><color rgba="0.89 0.9 0.92 1"/></material>
  <material name="steel"><color rgba="0.62 0.64 0.68 1"/></material>
  <material name="charcoal"><color rgba="0.2 0.21 0.23 1"/></material>
  <material name="orange"><color rgba="0.95 0.51 0.17 1"/></material>
  <link name="trunk">
    <inertial><origin xyz="0.0211 0 -0.0054"/><mass value="6.921"/><inertia ixx="0.02448" iyy="0.09808" izz="0.107" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.005"/><geometry><box size="0.44 0.125 0.115"/></geometry><material name="white"/></visual>
    <visual><origin xyz="0.245 0 0.015"/><geometry><sphere radius="0.055"/></geometry><material name="white"/></visual>
    <visual><origin xyz="0.28 0 0.018"/><geometry><sphere radius="0.03"/></geometry><material name="charcoal"/></visual>
    <visual><origin xyz="0 0 0.066"/><geometry><box size="0.24 0.06 0.016"/></geometry><material name="orange"/></visual>
    <collision><origin xyz="0 0 0"/><geometry><box size="0.44 0.125 0.115"/></geometry></collision>
  </link>
  <joint name="FR_hip_joint" type="revolute">
    <parent link="trunk"/><child link="FR_hip"/><origin xyz="0.1934 -0.0465 0"/>
    <axis xyz="1 0 0"/><limit lower="-1.0472" upper="1.0472" effort="23.7" velocity="30.1"/>
  </joint>
  <link name="FR_hip">
    <inertial><origin xyz="-0.0054 -0.0019 -0.0001"/><mass value="0.678"/><inertia ixx="0.00048" iyy="0.000884" izz="0.000596" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 -0.04 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.042" length="0.08"/></geometry><material name="steel"/></visual>
  </link>
  <joint name="FR_thigh_joint" type="revolute">
    <parent link="FR_hip"/><child link="FR_thigh"/><origin xyz="0 -0.0955 0"/>
    <axis xyz="0 1 0"/><limit lower="-1.5708" upper="3.4907" effort="23.7" velocity="30.1"/>
  </joint>
  <link name="FR_thigh">
    <inertial><origin xyz="-0.0037 0.0223 -0.0327"/><mass value="1.152"/><inertia ixx="0.00584" iyy="0.0058" izz="0.00103" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.04"/></geometry><material name="white"/></visual>
    <visual><origin xyz="0 0 -0.1065"/><geometry><cylinder radius="0.021" length="0.213"/></geometry><material name="white"/></visual>
    <visual><origin xyz="0 0 -0.213"/><geometry><sphere radius="0.023"/></geometry><material name="orange"/></visual>
    <collision><origin xyz="0 0 0"/><geometry><sphere radius="0.046"/></geometry></collision>
    <collision><origin xyz="0 0 -0.213"/><geometry><sphere radius="0.001"/></geometry></collision>
  </link>
  <joint name="FR_calf_joint" type="revolute">
    <parent link="FR_thigh"/><child link="FR_calf"/><origin xyz="0 0 -0.213"/>
    <axis xyz="0 1 0"/><limit lower="-2.7227" upper="-0.83776" effort="35.55" velocity="20.07"/>
  </joint>
  <link name="FR_calf">
    <inertial><origin xyz="0.0044 0.0008 -0.135"/><mass value="0.194"/><inertia ixx="0.00139" iyy="0.00142" izz="4.3e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 -0.1065"/><geometry><cylinder radius="0.012" length="0.213"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0 0 -0.213"/><geometry><sphere radius="0.022"/></geometry><material name="charcoal"/></visual>
    <collision><origin xyz="0 0 -0.213"/><geometry><sphere radius="0.022"/></geometry></collision>
  </link>
  <joint name="FL_hip_joint" type="revolute">
    <parent link="trunk"/><child link="FL_hip"/><origin xyz="0.1934 0.0465 0"/>
    <axis xyz="1 0 0"/><limit lower="-1.0472" upper="1.0472" effort="23.7" velocity="30.1"/>
  </joint>
  <link name="FL_hip">
    <inertial><origin xyz="-0.0054 0.0019 -0.0001"/><mass value="0.678"/><inertia ixx="0.00048" iyy="0.000884" izz="0.000596" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0.04 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.042" length="0.08"/></geometry><material name="steel"/></visual>
  </link>
  <joint name="FL_thigh_joint" type="revolute">
    <parent link="FL_hip"/><child link="FL_thigh"/><origin xyz="0 0.0955 0"/>
    <axis xyz="0 1 0"/><limit lower="-1.5708" upper="3.4907" effort="23.7" velocity="30.1"/>
  </joint>
  <link name="FL_thigh">
    <inertial><origin xyz="-0.0037 -0.0223 -0.0327"/><mass value="1.152"/><inertia ixx="0.00584" iyy="0.0058" izz="0.00103" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.04"/></geometry><material name="white"/></visual>
    <visual><origin xyz="0 0 -0.1065"/><geometry><cylinder radius="0.021" length="0.213"/></geometry><material name="white"/></visual>
    <visual><origin xyz="0 0 -0.213"/><geometry><sphere radius="0.023"/></geometry><material name="orange"/></visual>
    <collision><origin xyz="0 0 0"/><geometry><sphere radius="0.046"/></geometry></collision>
    <collision><origin xyz="0 0 -0.213"/><geometry><sphere radius="0.001"/></geometry></collision>
  </link>
  <joint name="FL_calf_joint" type="revolute">
    <parent link="FL_thigh"/><child link="FL_calf"/><origin xyz="0 0 -0.213"/>
    <axis xyz="0 1 0"/><limit lower="-2.7227" upper="-0.83776" effort="35.55" velocity="20.07"/>
  </joint>
  <link name="FL_calf">
    <inertial><origin xyz="0.0044 -0.0008 -0.135"/><mass value="0.194"/><inertia ixx="0.00139" iyy="0.00142" izz="4.3e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 -0.1065"/><geometry><cylinder radius="0.012" length="0.213"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0 0 -0.213"/><geometry><sphere radius="0.022"/></geometry><material name="charcoal"/></visual>
    <collision><origin xyz="0 0 -0.213"/><geometry><sphere radius="0.022"/></geometry></collision>
  </link>
  <joint name="RR_hip_joint" type="revolute">
    <parent link="trunk"/><child link="RR_hip"/><origin xyz="-0.1934 -0.0465 0"/>
    <axis xyz="1 0 0"/><limit lower="-1.0472" upper="1.0472" effort="23.7" velocity="30.1"/>
  </joint>
  <link name="RR_hip">
    <inertial><origin xyz="0.0054 -0.0019 -0.0001"/><mass value="0.678"/><inertia ixx="0.00048" iyy="0.000884" izz="0.000596" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 -0.04 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.042" length="0.08"/></geometry><material name="steel"/></visual>
  </link>
  <joint name="RR_thigh_joint" type="revolute">
    <parent link="RR_hip"/><child link="RR_thigh"/><origin xyz="0 -0.0955 0"/>
    <axis xyz="0 1 0"/><limit lower="-0.5236" upper="4.5379" effort="23.7" velocity="30.1"/>
  </joint>
  <link name="RR_thigh">
    <inertial><origin xyz="-0.0037 0.0223 -0.0327"/><mass value="1.152"/><inertia ixx="0.00584" iyy="0.0058" izz="0.00103" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.04"/></geometry><material name="white"/></visual>
    <visual><origin xyz="0 0 -0.1065"/><geometry><cylinder radius="0.021" length="0.213"/></geometry><material name="white"/></visual>
    <visual><origin xyz="0 0 -0.213"/><geometry><sphere radius="0.023"/></geometry><material name="orange"/></visual>
    <collision><origin xyz="0 0 0"/><geometry><sphere radius="0.046"/></geometry></collision>
    <collision><origin xyz="0 0 -0.213"/><geometry><sphere radius="0.001"/></geometry></collision>
  </link>
  <joint name="RR_calf_joint" type="revolute">
    <parent link="RR_thigh"/><child link="RR_calf"/><origin xyz="0 0 -0.213"/>
    <axis xyz="0 1 0"/><limit lower="-2.7227" upper="-0.83776" effort="35.55" velocity="20.07"/>
  </joint>
  <link name="RR_calf">
    <inertial><origin xyz="0.0044 0.0008 -0.135"/><mass value="0.194"/><inertia ixx="0.00139" iyy="0.00142" izz="4.3e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 -0.1065"/><geometry><cylinder radius="0.012" length="0.213"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0 0 -0.213"/><geometry><sphere radius="0.022"/></geometry><material name="charcoal"/></visual>
    <collision><origin xyz="0 0 -0.213"/><geometry><sphere radius="0.022"/></geometry></collision>
  </link>
  <joint name="RL_hip_joint" type="revolute">
    <parent link="trunk"/><child link="RL_hip"/><origin xyz="-0.1934 0.0465 0"/>
    <axis xyz="1 0 0"/><limit lower="-1.0472" upper="1.0472" effort="23.7" velocity="30.1"/>
  </joint>
  <link name="RL_hip">
    <inertial><origin xyz="0.0054 0.0019 -0.0001"/><mass value="0.678"/><inertia ixx="0.00048" iyy="0.000884" izz="0.000596" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0.04 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.042" length="0.08"/></geometry><material name="steel"/></visual>
  </link>
  <joint name="RL_thigh_joint" type="revolute">
    <parent link="RL_hip"/><child link="RL_thigh"/><origin xyz="0 0.0955 0"/>
    <axis xyz="0 1 0"/><limit lower="-0.5236" upper="4.5379" effort="23.7" velocity="30.1"/>
  </joint>
  <link name="RL_thigh">
    <inertial><origin xyz="-0.0037 -0.0223 -0.0327"/><mass value="1.152"/><inertia ixx="0.00584" iyy="0.0058" izz="0.00103" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.04"/></geometry><material name="white"/></visual>
    <visual><origin xyz="0 0 -0.1065"/><geometry><cylinder radius="0.021" length="0.213"/></geometry><material name="white"/></visual>
    <visual><origin xyz="0 0 -0.213"/><geometry><sphere radius="0.023"/></geometry><material name="orange"/></visual>
    <collision><origin xyz="0 0 0"/><geometry><sphere radius="0.046"/></geometry></collision>
    <collision><origin xyz="0 0 -0.213"/><geometry><sphere radius="0.001"/></geometry></collision>
  </link>
  <joint name="RL_calf_joint" type="revolute">
    <parent link="RL_thigh"/><child link="RL_calf"/><origin xyz="0 0 -0.213"/>
    <axis xyz="0 1 0"/><limit lower="-2.7227" upper="-0.83776" effort="35.55" velocity="20.07"/>
  </joint>
  <link name="RL_calf">
    <inertial><origin xyz="0.0044 -0.0008 -0.135"/><mass value="0.194"/><inertia ixx="0.00139" iyy="0.00142" izz="4.3e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 -0.1065"/><geometry><cylinder radius="0.012" length="0.213"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0 0 -0.213"/><geometry><sphere radius="0.022"/></geometry><material name="charcoal"/></visual>
    <collision><origin xyz="0 0 -0.213"/><geometry><sphere radius="0.022"/></geometry></collision>
  </link>
</robot>
