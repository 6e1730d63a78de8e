"""Small URDFs and robot files."""

from pathlib import Path

from harness import toml


def link(name, mass, inertia, origin='xyz="0 0 0"', more=""):
    inertia += "" if "ixy" in inertia else ' ixy="0" ixz="0" iyz="0"'
    inertial = f'<origin {origin}/><mass value="{mass}"/><inertia {inertia}/>'
    return f'<link name="{name}"><inertial>{inertial}</inertial>{more}</link>'


def joint(name, kind, parent, child, origin='xyz="0 0 0"', axis="0 1 0", more=""):
    if kind in ("revolute", "prismatic") and "<limit" not in more:
        more += '<limit lower="-1.5" upper="1.5" effort="100" velocity="100"/>'
    ends = f'<parent link="{parent}"/><child link="{child}"/>'
    return f'<joint name="{name}" type="{kind}">{ends}<origin {origin}/><axis xyz="{axis}"/>{more}</joint>'


def robot(*parts):
    return "\n".join(['<robot name="test">', *parts, "</robot>\n"])


def write_robot(urdf_text, **keys):
    """Returns the task's name."""
    Path("robot.urdf").write_text(urdf_text)
    lines = [f"{key} = {toml(value)}\n" for key, value in ({"urdf": "robot.urdf"} | keys).items()]
    Path("robot.toml").write_text("".join(lines))
    return "robot:robot.toml"


def twisted():
    """Turned frames, full inertias, a slider, a massless link and a link that is fixed on."""
    full = 'ixx="0.03" iyy="0.04" izz="0.05" ixy="0.004" ixz="-0.006" iyz="0.002"'
    turned = 'xyz="0.1 -0.2 0.15" rpy="0.4 -0.7 1.1"'
    return robot(
        *(link(name, 1 + i, full, turned) for i, name in enumerate("abcd")),
        link("e", 0.5, full, turned),
        joint("slide", "prismatic", "b", "c", turned, axis="1 2 -2"),
        joint("turn", "revolute", "a", "b", turned, axis="0 -3 4"),
        joint("weld", "fixed", "c", "between", turned),
        '<link name="between"/>',
        joint("spin", "continuous", "between", "d", turned, more='<dynamics damping="0.3"/>'),
        joint("load", "fixed", "d", "e", turned),
    )


def pendulum(more="", kind="continuous", *others):
    bob = link("bob", 2, 'ixx="0" iyy="0" izz="0"', 'xyz="0 0 -0.5"')
    return robot('<link name="world"/>', bob, joint("j", kind, "world", "bob", more=more), *others)


def lump(shape, origin='xyz="0 0 0"'):
    """One body that meets the ground, with a tiny rotor so that it has an action."""
    collision = f"<collision><origin {origin}/><geometry>{shape}</geometry></collision>"
    return robot(
        link("lump", 2, 'ixx="0.01" iyy="0.01" izz="0.01"', more=collision),
        link("rotor", 1e-6, 'ixx="1e-9" iyy="1e-9" izz="1e-9"'),
        joint("j", "continuous", "lump", "rotor"),
    )
