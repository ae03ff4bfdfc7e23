// Compresses each file of the built page, which the programs then hold in a quarter of the space.

import { globSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { constants, zstdCompressSync } from "node:zlib";

rmSync("dist-packed", { recursive: true, force: true });
// KaTeX offers its fonts in these forms too, but every browser takes the WOFF2.
const exclude = ["**/*.woff", "**/*.ttf"];
for (const name of globSync("**/*.*", { cwd: "dist", exclude })) {
  const packed = join("dist-packed", name);
  const params = { [constants.ZSTD_c_compressionLevel]: 15 };
  mkdirSync(dirname(packed), { recursive: true });
  writeFileSync(packed, zstdCompressSync(readFileSync(join("dist", name)), { params }));
}
