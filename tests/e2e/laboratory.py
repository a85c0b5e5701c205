"""Scans as Nikon's, Bruker's and Waygate's scanners leave them, of a sample with no symmetry."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from orbits import Balls, Orbit, Views, turn
from PIL import Image
from scipy.spatial.transform import Rotation

WHITE = 60000
ORBIT = Orbit(
    rows=28, columns=44, angles=turn(60), pixel=0.4, source_axis=24.0, source_detector=96.0
)
BALLS = Balls.scattered(ORBIT.voxel, radius=11, half_height=3, count=6, seed=3)


@dataclass
class Written:
    description: object
    orbit: Orbit

    @property
    def folder(self):
        return self.description.parent

    def truth(self):
        return BALLS.values(self.orbit.upright_grid())

    def edit(self, old, new):
        text = self.description.read_bytes()
        assert old.encode() in text
        self.description.write_bytes(text.replace(old.encode(), new.encode("cp1252")))


@cache
def counts_along(vectors):
    views = Views(np.frombuffer(vectors).reshape(-1, 12), True, ORBIT.rows, ORBIT.columns)
    return np.round(WHITE * np.exp(-BALLS.integrals(views))).astype("u2")


def write_frames(folder, pattern, first, views):
    folder.mkdir(parents=True, exist_ok=True)
    for number, frame in enumerate(counts_along(views.vectors.tobytes()), first):
        Image.fromarray(frame).save(folder / (pattern % number))


def write_ini(path, sections):
    lines = []
    for name, keys in sections.items():
        lines += [f"[{name}]", *(f"{key}={value}" for key, value in keys.items())]
    path.write_bytes("\r\n".join(lines).encode("cp1252"))
    return path


def nikon_views(degrees, orbit, offset, roll, tilt, raised):
    """From the laboratory that CIL's reader describes: the beam along y, z up, and the first pixel
    at the top of +x. Our sample is CIL's, turned by 180° about x."""
    axis = np.array([-offset, orbit.source_axis, 0])
    upright = Rotation.from_euler("yx", [roll, -tilt], degrees=True).inv()
    source = upright.apply(-axis)
    middle = upright.apply([0, orbit.source_detector, raised] - axis)
    steps = upright.apply([[-orbit.pixel, 0, 0], [0, 0, -orbit.pixel * orbit.aspect]])
    start = -90 - np.degrees(np.arctan2(source[1], source[0]))
    turns = [Rotation.from_euler("z", start + angle - 180, degrees=True) for angle in degrees]
    vectors = [each.apply([source, middle, *steps]) * [1, -1, -1] for each in turns]
    return Views(np.reshape(vectors, (-1, 12)), True, orbit.rows, orbit.columns)


def nikon(folder, name="part 1", degrees=None, offset=0, roll=0, tilt=0, raised=0, **keys):
    """`offset` is in mm at the object, and `raised` on the detector. Neither is recorded."""
    orbit = replace(ORBIT, aspect=1.25, central_row=13.5 + raised / 0.5)
    degrees = 30 + orbit.angles if degrees is None else degrees
    views = nikon_views(degrees, orbit, offset, roll, tilt, raised)
    write_frames(folder, name + "_%04d.tif", 1, views)
    own = {
        "Name": name,
        "InputSeparator": "_",
        "InputFolderName": "",
        "SrcToObject": orbit.source_axis,
        "SrcToDetector": orbit.source_detector,
        "DetectorPixelsX": orbit.columns,
        "DetectorPixelsY": orbit.rows,
        "DetectorPixelSizeX": 0.4,
        "DetectorPixelSizeY": 0.5,
        "CentreOfRotationTop": 0,
        "CentreOfRotationBottom": 0,
        "WhiteLevel": WHITE,
        "CoefX2": 0,
        "CoefX1": 1,
        "Projections": 60,
        "InitialAngle": 30,
        "AngularStep": 6.0,
        "Units": "mm",
    }
    sections = {"XTekCT": own | keys, "Xrays": {"XraykV": 80, "Name": "225 µF"}}
    return Written(write_ini(folder / f"{name}.xtekct", sections), orbit)


def skyscan(folder, prefix="bone_", **geometry):
    orbit = replace(ORBIT, **{"center": 22.7, "central_row": 15, **geometry})
    write_frames(folder, prefix + "%08d.tif", 0, orbit.views())
    Image.new("L", (9, 5)).save(folder / f"{prefix}_spr.tif")
    system = {"Camera Pixel Size (um)": "  200.0", "Camera X/Y Ratio": 1 / orbit.aspect}
    acquisition = {
        "Data Directory": "D:\\Núria #2",
        "Filename Prefix": prefix,
        "Filename Index Length": 8,
        "Number Of Files": f"{len(orbit.angles):5}",
        "Number Of Rows": f"{orbit.rows:5}",
        "Number Of Columns": f"{orbit.columns:5}",
        "Camera binning": "2x2",
        "Image Rotation": "0.00000",
        "Optical Axis (line)": f"{orbit.central_row:5}",
        "Object to Source (mm)": orbit.source_axis,
        "Camera to Source (mm)": orbit.source_detector,
        "Image Pixel Size (um)": 1e3 * orbit.voxel,
        "Reference Intensity": WHITE,
        "Rotation Step (deg)": f"{orbit.angles[1]:.3f}",
        "Random Movement": "OFF (10)",
        "Flat Field Correction": "ON",
        "Rotation Direction": "CW" if orbit.reverse else "CC",
        "Scanning Trajectory": "ROUND",
        "Number Of Horizontal Offset Positions": 1,
        "Number of connected scans": 1,
    }
    sections = {
        "System": system,
        "Acquisition": acquisition,
        "Reconstruction": {"Pixel Size (um)": 200, "Postalignment": "-1.00"},
        "File name convention": {"Filename Index Length": 4, "Filename Prefix": prefix + "_rec"},
    }
    return Written(write_ini(folder / f"{prefix}.log", sections), orbit)


def waygate(folder, name="plug1", lists_angles=False, **geometry):
    orbit = replace(ORBIT, **geometry)
    closed = replace(orbit, angles=np.append(orbit.angles, 360))
    write_frames(folder, name + "%05d.tif", 1, closed.views())
    if lists_angles:
        rows = [
            f"{number}\t{angle:.3f}\t-3\t2024-05-06 10:11:12"
            for number, angle in enumerate(closed.angles, 1)
        ]
        lines = ["Datos|x Acquisition", "ImgNr\tRotPos\tXDShift\tTime", *rows]
        (folder / f"{name}.pcp").write_text("\r\n".join(lines))
    place = {"FDD": orbit.source_detector, "FOD": orbit.source_axis, "VoxelSizeX": orbit.voxel}
    sections = {
        "Geometry": place | {"cx": orbit.center, "cy": orbit.central_row, "DetectorRot": 0},
        "CT": {"NumberImages": len(orbit.angles), "RotationSector": "360.00000000"},
        "CalibValue": {"NumberImages": 18},
        "VSensor": {"NumTiles": 1},
        "Image": {"DimX": orbit.columns, "DimY": orbit.rows, "FreeRay": WHITE},
        "Helixscan": {"Active": 0},
        "Multiscan": {"Active": 0},
        "Detector": {"PixelsizeX": orbit.pixel / 2, "PixelsizeY": orbit.pixel / 2, "Binning": 1},
    }
    return Written(write_ini(folder / f"{name}.pca", sections), orbit)
