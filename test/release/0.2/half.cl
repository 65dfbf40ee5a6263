// What a device that computes in halves would keep of four floats.
float4 through_half(float4 numbers) {
  ushort4 bits;
  vstore_half4(numbers, 0, (half*)&bits);
  return vload_half4(0, (half*)&bits);
}
