"""--rings, --zingers, --air and Paganin's filter."""

import h5py
import numpy as np
import pytest
from scans import Blobs, error, frames_of, pixel_positions, write_frames, write_scan
from scipy.ndimage import gaussian_filter, map_coordinates, median_filter

SETUP = ("--energy", 25, "--distance", 100, "--pixel-size", 1.3)


def left_over(program, blobs, faulty, *options):
    """The share of the error that `faulty` frames cause which the options leave."""
    center = ("--center", blobs.center)
    clean = program.reconstruct(blobs.write(program.folder / "clean.h5"), *center).volume
    path = write_frames(program.folder / "faulty.h5", faulty, blobs.angles)
    before = error(program.reconstruct(path, *center).volume, clean)
    return error(program.reconstruct(path, *center, *options).volume, clean) / before


def offsets(blobs, seed=3):
    random = np.random.default_rng(seed)
    shape = (blobs.rows, blobs.columns)
    return np.where(random.random(shape) < 0.1, random.normal(0, 0.03, shape), 0)


@pytest.mark.parametrize("columns", [96, 255])
def test_offset_stripes(program, columns):
    blobs = Blobs(columns, 6)
    assert left_over(program, blobs, frames_of(blobs.integrals() + offsets(blobs)), "--rings") < 0.3


@pytest.mark.parametrize("kind", ["wide", "partial", "gain", "stuck", "flickering"])
def test_other_stripes(program, kind):
    blobs = Blobs(256, 4)
    integrals = blobs.integrals()
    if kind == "wide":
        integrals[..., 80:102] += 0.04
    elif kind == "partial":
        integrals[130:320] += offsets(blobs)
    elif kind == "gain":
        integrals *= 1 + 3 * offsets(blobs)
    elif kind == "stuck":
        integrals[..., [100, 150, 151]] = 0.7
    else:
        integrals[..., [60, 140]] += np.random.default_rng(0).normal(0, 0.2, (512, 4, 2))
    assert left_over(program, blobs, frames_of(integrals), "--rings") < 0.5


def test_strength_reaches_wider_stripes(program):
    blobs = Blobs(256, 2)
    integrals = blobs.integrals()
    integrals[..., 60:105] += 0.04
    assert left_over(program, blobs, frames_of(integrals), "--rings") > 0.8
    assert left_over(program, blobs, frames_of(integrals), "--rings", "--ring-strength", 2) < 0.3


@pytest.mark.parametrize("name", ["blobs", "ellipsoids", "disc"])
def test_rings_spare_a_sample_without_stripes(program, name):
    shape, center = ("--shape", "300,8,192", "--object", name), ("--center", 97)
    program.run("phantom", "p.h5", *shape, *center, "--no-noise")
    plain = program.reconstruct("p.h5", *center).volume
    assert error(program.reconstruct("p.h5", *center, "--rings").volume, plain) < 0.02
    # A few noisy flats would make true stripes.
    program.run("phantom", "noisy.h5", *shape, *center, "--flat-count", 3000)
    noisy = program.reconstruct("noisy.h5", *center).volume
    cleaned = program.reconstruct("noisy.h5", *center, "--rings").volume
    assert error(cleaned, plain) < 1.02 * error(noisy, plain)


@pytest.mark.parametrize("binning", [1, 2])
@pytest.mark.parametrize(("outer", "inner"), [(100, 88), (100, 97), (3, 0), (6, 0)])
def test_rings_spare_a_centred_tube_or_wire(program, outer, inner, binning):
    t = np.arange(256) - 129.3
    wall = np.sqrt(np.maximum(0, outer**2 - t**2)) - np.sqrt(np.maximum(0, inner**2 - t**2))
    path = write_scan(
        program.folder / "t.h5", np.tile(wall / wall.max(), (300, 2, 1)), np.arange(300) * 0.6
    )
    options = (path, "--center", 129.3, "--bin", binning)
    plain = program.reconstruct(*options).volume
    assert error(program.reconstruct(*options, "--rings").volume, plain) < 0.02


@pytest.mark.parametrize(("center", "inner"), [(30.3, 97), (60, 88), (200.5, 88)])
def test_rings_spare_a_centred_tube_in_an_offset_scan(program, center, inner):
    """Its rims have no mirror image on the detector."""
    t = np.arange(256) - center
    wall = np.sqrt(np.maximum(0, 100**2 - t**2)) - np.sqrt(np.maximum(0, inner**2 - t**2))
    integrals, angles = np.tile(wall / wall.max(), (120, 2, 1)), np.arange(120) * 3
    options = (write_scan(program.folder / "t.h5", integrals, angles), "--center", center)
    plain = program.reconstruct(*options).volume
    assert error(program.reconstruct(*options, "--rings").volume, plain) < 0.01
    stripes = offsets(Blobs(256, 2))
    stripes[:, 228:232] += 0.1
    stripes[:, abs(abs(t) - 94) < 14] = 0  # those on the rims are spared with them
    write_scan(options[0], integrals + stripes, angles)
    before = error(program.reconstruct(*options).volume, plain)
    assert error(program.reconstruct(*options, "--rings").volume, plain) < 0.4 * before


def ring_power(image):
    """The size of what stays the same along arcs of 45 degrees, but not across radii."""
    middle = (len(image) - 1) / 2
    radii, angles = np.arange(4, middle - 4), np.radians(np.arange(720) / 2)[:, None]
    polar = map_coordinates(
        image, [middle + radii * np.sin(angles), middle + radii * np.cos(angles)], order=1
    )
    arcs = np.median((polar - median_filter(polar, (1, 9))).reshape(8, 90, -1), axis=1)
    return np.sqrt((arcs[:, 20:] ** 2).mean())  # the wood scan has a pin on its axis


@pytest.mark.parametrize("name", ["wood_rings.h5", "neutron_dead_columns.h5"])
def test_real_rings(program, public, name):
    before = program.reconstruct(public / name).volume[0]
    after = program.reconstruct(public / name, "--rings").volume[0]
    assert ring_power(after) < 0.3 * ring_power(before)
    assert after.sum() == pytest.approx(before.sum(), rel=0.02)


def with_zingers(frames, role, seed=5):
    frames, random = list(frames), np.random.default_rng(seed)
    hit = random.random(frames[role].shape) < 1e-3
    frames[role] = frames[role] + hit * random.uniform(10000, 35000, hit.shape)
    return frames


@pytest.mark.parametrize("rows", [1, 24])
def test_zingers_in_projections(program, rows):
    blobs = Blobs(128, rows)
    blobs.blobs = [(*blob[:3], np.full(rows, blob[3][0])) for blob in blobs.blobs]
    assert (
        left_over(program, blobs, with_zingers(frames_of(blobs.integrals()), 0), "--zingers") < 0.1
    )


def test_zingers_in_flats(program):
    blobs = Blobs(128, 40)
    assert (
        left_over(program, blobs, with_zingers(frames_of(blobs.integrals()), 1), "--zingers") < 0.1
    )


@pytest.mark.parametrize(("sigma", "most"), [(0.5, 0.08), (0.8, 0.16)])
def test_blurred_zingers(program, sigma, most):
    """The bounds are what a plain test against the median of 5 x 5 pixels leaves at best."""
    blobs = Blobs(160, 24, angles=np.arange(60) * 3)
    blobs.blobs = [(x, y, 2 * s, np.full(24, a[0] / 2)) for x, y, s, a in blobs.blobs]
    projections, flats, darks = frames_of(blobs.integrals())
    random = np.random.default_rng(5)
    projections = random.poisson(projections)
    hits = (random.random(projections.shape) < 1e-3) * random.uniform(2e4, 1e5, projections.shape)
    spotted = projections + gaussian_filter(hits, (0, sigma, sigma))

    def volume(frames, *options):
        path = write_frames(program.folder / "s.h5", (frames, flats, darks), blobs.angles)
        return program.reconstruct(path, "--center", blobs.center, *options).volume

    clean = volume(projections)
    assert error(volume(spotted, "--zingers"), clean) < most * error(volume(spotted), clean)


def test_real_gamma_spots(program, public):
    """Their streaks in the air go as well as by a plain test against the median of 5 x 5 pixels."""
    with h5py.File(public / "neutron_spots.h5") as file:
        data, flats, darks = (file[f"exchange/data{role}"][...] for role in ("", "_white", "_dark"))
        angles = file["exchange/theta"][...]
    measured = ((data - darks.mean(0)) / (flats.mean(0) - darks.mean(0)))[:, 1:6]
    median = median_filter(measured, (1, 5, 5))[:, 2:3]
    mended = np.where(measured[:, 2:3] - median > 0.1, median, measured[:, 2:3])
    path = write_frames(program.folder / "median.h5", [mended], angles)
    xs, ys = pixel_positions(835)

    def streaks(*options):
        volume = program.reconstruct(*options, "--center", 399.1, "--rings").volume
        return volume[0, abs(np.hypot(xs, ys) - 340) < 30].std()

    cleaned = streaks(public / "neutron_spots.h5", "--rows", "3:4", "--zingers")
    assert cleaned < streaks(path, "--input-kind", "transmission")


def test_zingers_are_counted_and_noise_is_left(program):
    program.run("phantom", "clean.h5", "--size", 96)
    plain = program.reconstruct("clean.h5").volume
    assert error(program.reconstruct("clean.h5", "--zingers").volume, plain) < 0.01
    program.run("phantom", "p.h5", "--size", 96, "--zingers")
    found = program.reconstruct("p.h5", "--zingers", ranks=3).report["zingers"]
    assert found == pytest.approx(96**3 / 1000, rel=0.2)


@pytest.mark.parametrize("delta_beta", [10, 30])
def test_zingers_spare_the_fringes_of_phase_contrast(program, delta_beta):
    program.run("phantom", "p.h5", "--shape", "200,48,128", "--delta-beta", delta_beta, *SETUP)
    options = ("p.h5", "--rows", "10:34")
    plain = program.reconstruct(*options).volume
    assert error(program.reconstruct(*options, "--zingers").volume, plain) < 0.02


@pytest.mark.parametrize("size", [3, 5])
def test_large_zingers(program, size):
    blobs = Blobs(128, 24)
    frames = frames_of(blobs.integrals())
    frames[0][::16, 10 : 10 + size, 20 : 20 + size] = 60000
    assert left_over(program, blobs, frames, "--zingers") < 0.1


def test_a_wider_window_finds_larger_zingers(program):
    blobs = Blobs(128, 40, radius=30)
    frames = frames_of(blobs.integrals())
    frames[0][::16, 13:26, 14:27] = 60000
    assert left_over(program, blobs, frames, "--zingers") > 0.3
    assert left_over(program, blobs, frames, "--zingers", "--zinger-window", 21) < 0.1


def test_air_follows_a_drifting_and_tilting_beam(program):
    blobs = Blobs(96, 5, radius=36)
    drift, lean = np.random.default_rng(2).uniform(-0.1, 0.1, (2, 192, 1, 1))
    beam = 1 + drift + lean * np.linspace(-1, 1, 96)
    assert left_over(program, blobs, frames_of(blobs.integrals() - np.log(beam)), "--air", 6) < 0.01


def test_air_of_an_offset_scan_comes_from_the_far_edge(program):
    blobs = Blobs(96, 2, center=12.3, angles=np.arange(360), radius=70)
    drift = np.random.default_rng(2).uniform(-0.1, 0.1, (360, 1, 1))
    assert left_over(program, blobs, frames_of(blobs.integrals() + drift), "--air", 6) < 0.01


@pytest.mark.parametrize("level", [60000, 4e9, 1e-6])
def test_air_mends_transmissions_of_any_scale(program, level):
    blobs = Blobs(96, 3, radius=36)
    path = write_frames(program.folder / "s.h5", [level * np.exp(-blobs.integrals())], blobs.angles)
    options = ("--input-kind", "transmission", "--center", blobs.center, "--filter", "ramp")
    assert error(program.reconstruct(path, *options, "--air", 6).volume, blobs.truth()) < 0.01


def propagated(integrals, delta_beta, aspect=1):
    """The transport of intensity for one material, with SETUP and repeated edges."""
    spread = np.pi * 1.23984e-9 / 25 * 0.1 * delta_beta / 1.3e-6**2
    padded = np.pad(np.exp(-integrals), [(0, 0), (64, 64), (64, 64)], "edge")
    v, u = np.fft.fftfreq(padded.shape[1])[:, None], np.fft.rfftfreq(padded.shape[2])
    spectrum = np.fft.rfft2(padded) * (1 + spread * (u**2 + (v / aspect) ** 2))
    return -np.log(np.fft.irfft2(spectrum, padded.shape[1:])[:, 64:-64, 64:-64])


@pytest.fixture
def spheres():
    blobs = Blobs(96, 70)
    heights = np.arange(70)
    blobs.blobs = [
        (x, y, sigma, 0.004 * np.exp(-((heights - 23 - 4 * i) ** 2) / 32))
        for i, (x, y, sigma, _) in enumerate(blobs.blobs)
    ]
    return blobs


def test_paganin_inverts_a_propagation(program, spheres):
    path = write_scan(program.folder / "s.h5", propagated(spheres.integrals(), 200), spheres.angles)
    options = (*SETUP, "--center", spheres.center, "--filter", "ramp")
    truth = spheres.truth() / 1.3e-4
    volume = program.reconstruct(path, *options, "--delta-beta", 200, ranks=3).volume
    assert error(volume, truth) < 0.01
    assert error(program.reconstruct(path, *options).volume, truth) > 1
    alpha = program.reconstruct(path, *options, "--paganin-alpha", 1 / (4 * np.pi**2 * 200)).volume
    assert error(alpha, volume) < 1e-4


@pytest.mark.parametrize("aspect", [0.7, 2])
def test_paganin_with_oblong_pixels(program, spheres, aspect):
    integrals = propagated(spheres.integrals(), 100, aspect)
    path = write_scan(program.folder / "s.h5", integrals, spheres.angles)
    options = (*SETUP, "--center", spheres.center, "--filter", "ramp", "--delta-beta", 100)
    volume = program.reconstruct(path, *options, "--pixel-aspect", aspect, "--rows", "24:44").volume
    assert error(volume, spheres.truth()[24:44] / 1.3e-4) < 0.01


def test_paganin_takes_the_setup_from_the_file(program):
    shape = ("--shape", "120,40,80", "--object", "blobs", "--no-noise", "--dtype", "float32")
    program.run("phantom", "plain.h5", *shape, *SETUP)
    program.run("phantom", "p.h5", *shape, *SETUP, "--delta-beta", 20)
    plain = program.reconstruct("plain.h5").volume[12:28]
    assert error(program.reconstruct("p.h5").volume[12:28], plain) > 0.1
    assert error(program.reconstruct("p.h5", "--delta-beta", 20).volume[12:28], plain) < 0.01


def test_stripes_are_found_before_paganins_filter_spreads_them(program, spheres):
    integrals = propagated(spheres.integrals(), 50)
    options = (*SETUP, "--center", spheres.center, "--delta-beta", 50)
    clean = program.reconstruct(
        write_scan(program.folder / "c.h5", integrals, spheres.angles), *options
    ).volume
    integrals += offsets(spheres)
    integrals[:, 30:40, 20] = 1
    path = write_scan(program.folder / "s.h5", integrals, spheres.angles)
    before = error(program.reconstruct(path, *options).volume, clean)
    assert (
        error(program.reconstruct(path, *options, "--rings", ranks=2).volume, clean) < 0.3 * before
    )


ALL = ("--rings", "--zingers", "--air", 4, "--delta-beta", 8)


@pytest.mark.parametrize("steps", [(*ALL, "--bin", 2), ALL, ALL[:1], ALL[1:4]])
@pytest.mark.slow(cases=1)
def test_no_seams(program, steps):
    program.run("phantom", "p.h5", "--shape", "61,150,70", "--stripes", 0.02, "--zingers", *SETUP)
    whole = program.reconstruct("p.h5", *steps).volume
    assert (
        error(program.reconstruct("p.h5", *steps, "--memory", "3M", ranks=3).volume, whole) < 1e-3
    )
    step = 150 // len(whole)
    part = program.reconstruct("p.h5", *steps, "--rows", "74:82").volume
    assert error(part, whole[74 // step : 82 // step]) < 1e-3


def test_compressed_frames_are_staged_with_their_margins(program, spheres):
    plain = spheres.write(program.folder / "plain.h5", dtype="u2")
    packed = spheres.write(
        program.folder / "z.h5", dtype="u2", chunks=(1, 70, 96), compression="gzip"
    )
    options = (*SETUP, "--delta-beta", 5, "--zingers", "--rows", "20:51")
    expected = program.reconstruct(plain, *options).volume
    assert error(program.reconstruct(packed, *options, ranks=3).volume, expected) < 1e-4


@pytest.mark.slow(cases=0)
def test_paganin_keeps_to_the_memory(program):
    program.run("phantom", "p.h5", "--shape", "600,300,200", *SETUP)
    options = ("--backend", "cpu", "--memory", "48M", "--rows", "100:200", "--crop", ":8,:8")
    plain = program.reconstruct("p.h5", *options).report["peak_memory_bytes"]
    phase = program.reconstruct("p.h5", *options, "--delta-beta", 100).report["peak_memory_bytes"]
    assert phase < plain + 48 * 2**20


def test_back_ends_agree(program):
    if program.backend != "gpu":
        pytest.skip("this compares a GPU with the CPU")
    program.run("phantom", "p.h5", "--shape", "201,75,133", "--stripes", 0.02, "--zingers", *SETUP)
    for steps in ALL, ALL[:2]:
        on_cpu = program.reconstruct("p.h5", *steps, "--backend", "cpu").volume
        assert error(program.reconstruct("p.h5", *steps).volume, on_cpu) < 1e-3


def test_series_of_flats_with_cleaning(program):
    blobs = Blobs(64, 12)
    projections, flats, darks = frames_of(blobs.integrals())
    fading = np.linspace(1, 0.8, 128)[:, None, None]
    faded = darks[1] + (projections - darks[1]) * fading
    path = write_frames(program.folder / "s.h5", (faded, flats, darks), blobs.angles)
    with h5py.File(path, "a") as file:
        late = darks[1] + (flats - darks[1]) * 0.8
        late[1, 5, 30] *= 2
        file["exchange/data_white_post"] = late.astype("f4")
    options = ("--center", blobs.center, "--filter", "ramp", "--zingers")
    xs, ys = pixel_positions(64)
    assert (
        error(program.reconstruct(path, *options).volume, blobs.truth() * (xs**2 + ys**2 < 32**2))
        < 0.01
    )


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        (["--delta-beta", 100], ["--energy", "--distance", "--pixel-size"]),
        (
            ["--paganin-alpha", 1e-3, "--pixel-size", 1, "--distance", 5],
            "give: the energy (--energy KEV)",
        ),
        (["--delta-beta", 1, "--paganin-alpha", 1], "not both"),
        (["--ring-strength", 2], "only with --rings"),
        (["--zingers", "--zinger-window", 4], "odd"),
        (["--air", 40], "64 columns"),
    ],
)
def test_wrong_usage(program, scan, options, saying):
    program.refuses(scan, *options, saying=saying)
