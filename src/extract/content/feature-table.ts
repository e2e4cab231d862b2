/** Number of quantization levels per feature. */
export const LEVELS = 128;
const ZERO_LEVEL = 32;
const SHARE_LEVELS = 32;

/** Linear from 0 to 1, because many features are ratios, and logarithmic outside that range. */
function quantizeFeature(value: number): number {
  if (value < 0) return Math.max(0, ZERO_LEVEL - Math.ceil(4 * Math.log2(1 - 2 * value)));
  if (value <= 1) return ZERO_LEVEL + Math.ceil(value * SHARE_LEVELS);
  return Math.min(LEVELS - 1, ZERO_LEVEL + SHARE_LEVELS + Math.ceil(4.5 * Math.log2(value)));
}

const row = new Float32Array(256);
const rowBits = new Uint32Array(row.buffer);
/** Lazy lookup table from the top 13 bits of a float32 to its level plus 1. */
const levelsByBits = new Uint8Array(2 ** 13);
const floatView = new DataView(new ArrayBuffer(4));

function cacheLevel(bits: number): number {
  floatView.setUint32(0, bits << 19);
  return (levelsByBits[bits] = quantizeFeature(floatView.getFloat32(0) || 0) + 1);
}

/** Quantized features of a page's blocks: one byte per value, in column-major order. */
export class FeatureTable {
  /** Scratch row that `store` quantizes. */
  readonly row = row;
  readonly levels: Uint8Array;
  /** The number of blocks, rounded up to a multiple of four. */
  readonly height: number;

  constructor(blocks: number, features: number) {
    this.height = (blocks + 3) & ~3;
    this.levels = new Uint8Array(this.height * features).fill(ZERO_LEVEL);
  }

  /** Stores one Boolean feature per set bit of `bits`. */
  storeBits(block: number, firstFeature: number, bits: number): void {
    for (; bits !== 0; bits &= bits - 1) {
      this.levels[(firstFeature + 31 - Math.clz32(bits & -bits)) * this.height + block] = ZERO_LEVEL + SHARE_LEVELS;
    }
  }

  /** Stores page-level features, which are equal for all blocks. */
  storeForAll(firstFeature: number, values: readonly number[]): void {
    values.forEach((value, i) => {
      const start = (firstFeature + i) * this.height;
      this.levels.fill(quantizeFeature(value), start, start + this.height);
    });
  }

  store(block: number, firstFeature: number, endFeature: number): void {
    const { levels, height } = this;
    for (let feature = firstFeature; feature < endFeature; feature++) {
      const bits = rowBits[feature]! >>> 19;
      levels[feature * height + block] = (levelsByBits[bits]! || cacheLevel(bits)) - 1;
    }
  }
}
