// Counts what an Office 97-2003 file holds besides its text, from the records of its main stream. The layouts are those
// of [MS-PPT] and [MS-XLS].

const PPT_HEADER_BYTES = 8;
const PPT_EMBEDDED_OBJECT = 0x1011;

export function countSlideObjects(stream: Buffer): number {
  let count = 0;
  for (let at = 0; at + PPT_HEADER_BYTES <= stream.length; at += PPT_HEADER_BYTES + stream.readUInt32LE(at + 4)) {
    if (stream.readUInt16LE(at + 2) === PPT_EMBEDDED_OBJECT) count++;
  }
  return count;
}

const XLS_HEADER_BYTES = 4;
/** A BOF record starts each sheet and each chart, and says which it is. */
const [XLS_BOF, BOF_OF_CHART] = [0x0809, 0x20];
/** An Obj record stands for anything that is drawn on a sheet, and says what it is. */
const [XLS_OBJ, OBJ_TEXT_BOX, OBJ_PICTURE] = [0x005d, 6, 8];

/** An embedded object is drawn as a picture, and is counted among them. */
export function countSheetDrawings(stream: Buffer): { charts: number; pictures: number; textBoxes: number } {
  const counts = { charts: 0, pictures: 0, textBoxes: 0 };
  for (let at = 0; at + XLS_HEADER_BYTES + 6 <= stream.length; at += XLS_HEADER_BYTES + stream.readUInt16LE(at + 2)) {
    const type = stream.readUInt16LE(at);
    const field = (offset: number): number => stream.readUInt16LE(at + XLS_HEADER_BYTES + offset);
    if (type === XLS_BOF && field(2) === BOF_OF_CHART) counts.charts++;
    if (type === XLS_OBJ && field(4) === OBJ_PICTURE) counts.pictures++;
    if (type === XLS_OBJ && field(4) === OBJ_TEXT_BOX) counts.textBoxes++;
  }
  return counts;
}
