"""Films a policy. It needs no display."""

from pathlib import Path

import imageio.v3 as imageio
import numpy as np
from options import add_policy, parser_for, run
from PIL import Image

import chronofleet as cf

FRAMES_A_SECOND = 25


def save_gif(frames: list[np.ndarray], path: Path) -> None:
    # One palette for all, and no dither: the file is smaller, and does not flicker.
    palette = Image.fromarray(frames[0]).quantize(127, Image.Quantize.MAXCOVERAGE, kmeans=20)
    first, *rest = (
        Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE)
        for frame in frames
    )
    first.save(path, save_all=True, append_images=rest, duration=1000 // FRAMES_A_SECOND, loop=0)


def main() -> None:
    parser = parser_for(__doc__)
    add_policy(parser)
    parser.add_argument("--out", type=Path, default=Path("walk.gif"), help="a .gif or an .mp4")
    parser.add_argument("--seconds", type=float, default=2, help="default: %(default)s")
    options = parser.parse_args()
    if options.out.suffix not in (".gif", ".mp4"):
        parser.error("--out must end in .gif or .mp4")
    options.out.parent.mkdir(parents=True, exist_ok=True)

    with cf.make_env(options.task, render_mode="rgb_array", parameters=dict(options.set)) as env:
        observation, _ = env.reset(seed=0)
        frames = [env.render()]
        rate = env.metadata["render_fps"]
        for step in range(1, round(rate * options.seconds)):
            observation, _, terminated, truncated, _ = env.step(options.policy(observation))
            while len(frames) * rate <= step * FRAMES_A_SECOND:
                frames.append(env.render())
            if terminated or truncated:
                break
    if options.out.suffix == ".gif":
        save_gif(frames, options.out)
    else:
        imageio.imwrite(options.out, frames, fps=FRAMES_A_SECOND)
    print(options.out)


if __name__ == "__main__":
    run(main)
