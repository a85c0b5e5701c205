"""UNTESTED: Spack has not run this recipe. It is written for Spack 1."""

from pathlib import Path

# Spack is not installed where mypy runs, so its names have no types there.
from spack.package import conflicts, depends_on, version  # type: ignore[import-not-found]
from spack_repo.builtin.build_systems.cmake import CMakePackage  # type: ignore[import-not-found]
from spack_repo.builtin.build_systems.cuda import CudaPackage  # type: ignore[import-not-found]


class ReconMpi(CMakePackage, CudaPackage):  # type: ignore[misc]
    """Reconstructs tomography scans and cryo-EM maps on GPU clusters."""

    # The clone that holds this recipe.
    git = Path(__file__).resolve().parents[6].as_uri()

    version("main", branch="main")

    depends_on("c", type="build")
    depends_on("cxx", type="build", when="+cuda")
    depends_on("cmake@3.20:", type="build")
    depends_on("mpi@3:", type=("build", "link", "run"))
    depends_on("hdf5@1.10.3: +mpi +shared")
    depends_on("fftw@3 precision=float")
    depends_on("iconv")
    depends_on("jansson")
    depends_on("libdeflate")
    depends_on("libpng")
    depends_on("libtiff")
    depends_on("cfitsio")
    depends_on("lz4")
    depends_on("zlib-api")
    depends_on("zstd")
    depends_on("c-blosc@1.16:")
    depends_on("cuda@12:13", when="+cuda")

    conflicts("cuda_arch=none", when="+cuda", msg="name the GPUs, as in cuda_arch=80,90")

    def cmake_args(self) -> list[str]:
        arguments = [
            self.define_from_variant("RECON_CUDA", "cuda"),
            self.define("RECON_TESTS", False),
        ]
        if self.spec.satisfies("+cuda"):
            architectures = self.spec.variants["cuda_arch"].value
            arguments.append(self.define("CMAKE_CUDA_ARCHITECTURES", architectures))
        return arguments
