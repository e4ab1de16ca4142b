;; The source of the wasm in count-lf.ts. After a change here, `npm test -- count-lf` fails and shows the new bytes.
(module
  ;; Nine pages of 64 KiB. count-lf.ts says how they are used.
  (memory (export "memory") 9)

  ;; Counts the LF bytes from $at up to $end, 64 bytes at a time. It always takes at least one step, and the last step
  ;; may read past $end, so the caller pads the bytes with zeros.
  (func (export "count") (param $at i32) (param $end i32) (result i32)
    (local $lf v128)
    (local $sums v128)
    (local.set $lf (i8x16.splat (i32.const 0x0a)))
    (loop $step
      ;; Each comparison gives -1 in the lanes that hold an LF, and 0 in the others.
      (i8x16.eq (v128.load offset=0 (local.get $at)) (local.get $lf))
      (i8x16.eq (v128.load offset=16 (local.get $at)) (local.get $lf))
      i8x16.add
      (i8x16.eq (v128.load offset=32 (local.get $at)) (local.get $lf))
      i8x16.add
      (i8x16.eq (v128.load offset=48 (local.get $at)) (local.get $lf))
      i8x16.add
      i8x16.neg
      ;; Widen the sixteen 8-bit counts to four 32-bit counts, and add those to the running sums.
      i16x8.extadd_pairwise_i8x16_u
      i32x4.extadd_pairwise_i16x8_u
      local.get $sums
      i32x4.add
      local.set $sums
      (local.set $at (i32.add (local.get $at) (i32.const 64)))
      (br_if $step (i32.lt_u (local.get $at) (local.get $end))))
    (i32.add
      (i32.add (i32x4.extract_lane 0 (local.get $sums)) (i32x4.extract_lane 1 (local.get $sums)))
      (i32.add (i32x4.extract_lane 2 (local.get $sums)) (i32x4.extract_lane 3 (local.get $sums))))))
