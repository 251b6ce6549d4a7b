import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { type ParquetWriteOptions, parquetWriteBuffer } from "hyparquet-writer";

type SchemaElement = NonNullable<ParquetWriteOptions["schema"]>[number];

const TYPES = {
  float32: { type: "FLOAT" },
  float64: { type: "DOUBLE" },
  int64: { type: "INT64" },
  string: { type: "BYTE_ARRAY", converted_type: "UTF8" },
} as const;

export type Dtype = keyof typeof TYPES;
export type Cell = number | string | Cell[];

export interface Column {
  name: string;
  dtype: Dtype;
  /** Lists are nested equally deep in all of them, and none is empty. */
  cells: Cell[];
}

function schemaOf(name: string, dtype: Dtype, cell: Cell | undefined): SchemaElement[] {
  if (!Array.isArray(cell)) return [{ name, repetition_type: "OPTIONAL", ...TYPES[dtype] }];
  return [
    { name, repetition_type: "OPTIONAL", converted_type: "LIST", num_children: 1 },
    { name: "list", repetition_type: "REPEATED", num_children: 1 },
    ...schemaOf("element", dtype, cell[0]),
  ];
}

function asBigInts(cell: Cell): unknown {
  return Array.isArray(cell) ? cell.map(asBigInts) : BigInt(cell);
}

export async function writeParquet(
  path: string,
  columns: Column[],
  metadata: Record<string, string> = {},
): Promise<void> {
  const bytes = parquetWriteBuffer({
    columnData: columns.map(({ name, dtype, cells }) => ({
      name,
      data: dtype === "int64" ? cells.map(asBigInts) : cells,
    })),
    schema: [
      { name: "root", num_children: columns.length },
      ...columns.flatMap(({ name, dtype, cells }) => schemaOf(name, dtype, cells[0])),
    ],
    kvMetadata: Object.entries(metadata).map(([key, value]) => ({ key, value })),
  });
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, new Uint8Array(bytes));
}
