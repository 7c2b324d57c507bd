namespace Sconce;

/// <summary>How pixels lie in memory. The values are GenICam PFNC codes, so a camera's own can be cast.</summary>
/// <remarks>Samples of two bytes are little-endian, with the signal in the low bits.</remarks>
public enum FrameFormat
{
    /// <summary>Grey, in one byte a pixel.</summary>
    Mono8 = 0x01080001,

    /// <summary>Grey, with 10 bits in two bytes.</summary>
    Mono10 = 0x01100003,

    /// <summary>Grey, with 12 bits in two bytes.</summary>
    Mono12 = 0x01100005,

    /// <summary>Grey, with 14 bits in two bytes.</summary>
    Mono14 = 0x01100025,

    /// <summary>Grey, with 16 bits in two bytes.</summary>
    Mono16 = 0x01100007,

    /// <summary>Grey, with 10 bits a pixel and no gaps.</summary>
    Mono10p = 0x010A0046,

    /// <summary>Grey, with 12 bits a pixel and no gaps.</summary>
    Mono12p = 0x010C0047,

    /// <summary>Grey, with 14 bits a pixel and no gaps.</summary>
    Mono14p = 0x010E0104,

    /// <summary>Grey, with two pixels of 10 bits in three bytes.</summary>
    Mono10Packed = 0x010C0004,

    /// <summary>Grey, with two pixels of 12 bits in three bytes.</summary>
    Mono12Packed = 0x010C0006,

    /// <summary>A mosaic that starts red, green, in one byte a pixel.</summary>
    BayerRG8 = 0x01080009,

    /// <summary>A mosaic that starts green, red, in one byte a pixel.</summary>
    BayerGR8 = 0x01080008,

    /// <summary>A mosaic that starts green, blue, in one byte a pixel.</summary>
    BayerGB8 = 0x0108000A,

    /// <summary>A mosaic that starts blue, green, in one byte a pixel.</summary>
    BayerBG8 = 0x0108000B,

    /// <summary>A mosaic that starts red, green, with 10 bits in two bytes.</summary>
    BayerRG10 = 0x0110000D,

    /// <summary>A mosaic that starts green, red, with 10 bits in two bytes.</summary>
    BayerGR10 = 0x0110000C,

    /// <summary>A mosaic that starts green, blue, with 10 bits in two bytes.</summary>
    BayerGB10 = 0x0110000E,

    /// <summary>A mosaic that starts blue, green, with 10 bits in two bytes.</summary>
    BayerBG10 = 0x0110000F,

    /// <summary>A mosaic that starts red, green, with 10 bits a pixel and no gaps.</summary>
    BayerRG10p = 0x010A0058,

    /// <summary>A mosaic that starts green, red, with 10 bits a pixel and no gaps.</summary>
    BayerGR10p = 0x010A0056,

    /// <summary>A mosaic that starts green, blue, with 10 bits a pixel and no gaps.</summary>
    BayerGB10p = 0x010A0054,

    /// <summary>A mosaic that starts blue, green, with 10 bits a pixel and no gaps.</summary>
    BayerBG10p = 0x010A0052,

    /// <summary>A mosaic that starts red, green, with two pixels of 10 bits in three bytes.</summary>
    BayerRG10Packed = 0x010C0027,

    /// <summary>A mosaic that starts green, red, with two pixels of 10 bits in three bytes.</summary>
    BayerGR10Packed = 0x010C0026,

    /// <summary>A mosaic that starts green, blue, with two pixels of 10 bits in three bytes.</summary>
    BayerGB10Packed = 0x010C0028,

    /// <summary>A mosaic that starts blue, green, with two pixels of 10 bits in three bytes.</summary>
    BayerBG10Packed = 0x010C0029,

    /// <summary>A mosaic that starts red, green, with 12 bits in two bytes.</summary>
    BayerRG12 = 0x01100011,

    /// <summary>A mosaic that starts green, red, with 12 bits in two bytes.</summary>
    BayerGR12 = 0x01100010,

    /// <summary>A mosaic that starts green, blue, with 12 bits in two bytes.</summary>
    BayerGB12 = 0x01100012,

    /// <summary>A mosaic that starts blue, green, with 12 bits in two bytes.</summary>
    BayerBG12 = 0x01100013,

    /// <summary>A mosaic that starts red, green, with 12 bits a pixel and no gaps.</summary>
    BayerRG12p = 0x010C0059,

    /// <summary>A mosaic that starts green, red, with 12 bits a pixel and no gaps.</summary>
    BayerGR12p = 0x010C0057,

    /// <summary>A mosaic that starts green, blue, with 12 bits a pixel and no gaps.</summary>
    BayerGB12p = 0x010C0055,

    /// <summary>A mosaic that starts blue, green, with 12 bits a pixel and no gaps.</summary>
    BayerBG12p = 0x010C0053,

    /// <summary>A mosaic that starts red, green, with two pixels of 12 bits in three bytes.</summary>
    BayerRG12Packed = 0x010C002B,

    /// <summary>A mosaic that starts green, red, with two pixels of 12 bits in three bytes.</summary>
    BayerGR12Packed = 0x010C002A,

    /// <summary>A mosaic that starts green, blue, with two pixels of 12 bits in three bytes.</summary>
    BayerGB12Packed = 0x010C002C,

    /// <summary>A mosaic that starts blue, green, with two pixels of 12 bits in three bytes.</summary>
    BayerBG12Packed = 0x010C002D,

    /// <summary>A mosaic that starts red, green, with 14 bits in two bytes.</summary>
    BayerRG14 = 0x0110010A,

    /// <summary>A mosaic that starts green, red, with 14 bits in two bytes.</summary>
    BayerGR14 = 0x01100109,

    /// <summary>A mosaic that starts green, blue, with 14 bits in two bytes.</summary>
    BayerGB14 = 0x0110010B,

    /// <summary>A mosaic that starts blue, green, with 14 bits in two bytes.</summary>
    BayerBG14 = 0x0110010C,

    /// <summary>A mosaic that starts red, green, with 14 bits a pixel and no gaps.</summary>
    BayerRG14p = 0x010E0106,

    /// <summary>A mosaic that starts green, red, with 14 bits a pixel and no gaps.</summary>
    BayerGR14p = 0x010E0105,

    /// <summary>A mosaic that starts green, blue, with 14 bits a pixel and no gaps.</summary>
    BayerGB14p = 0x010E0107,

    /// <summary>A mosaic that starts blue, green, with 14 bits a pixel and no gaps.</summary>
    BayerBG14p = 0x010E0108,

    /// <summary>A mosaic that starts red, green, with 16 bits in two bytes.</summary>
    BayerRG16 = 0x0110002F,

    /// <summary>A mosaic that starts green, red, with 16 bits in two bytes.</summary>
    BayerGR16 = 0x0110002E,

    /// <summary>A mosaic that starts green, blue, with 16 bits in two bytes.</summary>
    BayerGB16 = 0x01100030,

    /// <summary>A mosaic that starts blue, green, with 16 bits in two bytes.</summary>
    BayerBG16 = 0x01100031,

    /// <summary>Red, green and blue bytes.</summary>
    Rgb8 = 0x02180014,

    /// <summary>Blue, green and red bytes, as OpenCV and a 24-bit bitmap have them.</summary>
    Bgr8 = 0x02180015,

    /// <summary>Red, green and blue bytes, and one that is ignored.</summary>
    Rgba8 = 0x02200016,

    /// <summary>Blue, green and red bytes, and one that is ignored, as in a 32-bit bitmap.</summary>
    Bgra8 = 0x02200017,

    /// <summary>Red, green and blue, with 10 bits in two bytes each.</summary>
    Rgb10 = 0x02300018,

    /// <summary>Blue, green and red, with 10 bits in two bytes each.</summary>
    Bgr10 = 0x02300019,

    /// <summary>Red, green and blue, with 12 bits in two bytes each.</summary>
    Rgb12 = 0x0230001A,

    /// <summary>Blue, green and red, with 12 bits in two bytes each.</summary>
    Bgr12 = 0x0230001B,

    /// <summary>Red, green and blue, with 14 bits in two bytes each.</summary>
    Rgb14 = 0x0230005E,

    /// <summary>Blue, green and red, with 14 bits in two bytes each.</summary>
    Bgr14 = 0x0230004A,

    /// <summary>Red, green and blue, in two bytes each.</summary>
    Rgb16 = 0x02300033,

    /// <summary>Blue, green and red, in two bytes each.</summary>
    Bgr16 = 0x0230004B,

    /// <summary>A red, a green and a blue plane of bytes.</summary>
    Rgb8Planar = 0x02180021,

    /// <summary>A red, a green and a blue plane, in two bytes a sample.</summary>
    Rgb16Planar = 0x02300024,

    /// <summary>PFNC's YUV422_8: Y, U, Y and V for each pair of pixels.</summary>
    Yuv422Yuyv = 0x02100032,

    /// <summary>PFNC's YUV422_8_UYVY: U, Y, V and Y for each pair of pixels.</summary>
    Yuv422Uyvy = 0x0210001F,

    /// <summary>PFNC's YUV8_UYV: U, Y and V for each pixel.</summary>
    Yuv444Uyv = 0x02180020,

    /// <summary>PFNC's YUV411_8_UYYVYY: U, Y, Y, V, Y and Y for every four pixels.</summary>
    Yuv411Uyyvyy = 0x020C001E,

    /// <summary>PFNC's YCbCr8: Y, Cb and Cr for each pixel.</summary>
    YCbCr444 = 0x0218005B,

    /// <summary>PFNC's YCbCr8_CbYCr: Cb, Y and Cr for each pixel.</summary>
    YCbCr444CbYCr = 0x0218003A,

    /// <summary>PFNC's YCbCr422_8: Y, Cb, Y and Cr for each pair of pixels.</summary>
    YCbCr422 = 0x0210003B,

    /// <summary>PFNC's YCbCr422_8_CbYCrY: Cb, Y, Cr and Y for each pair of pixels.</summary>
    YCbCr422CbYCrY = 0x02100043,

    /// <summary>PFNC's YCbCr411_8: Y, Y, Cb, Y, Y and Cr for every four pixels.</summary>
    YCbCr411 = 0x020C005A,

    /// <summary>PFNC's YCbCr411_8_CbYYCrYY: Cb, Y, Y, Cr, Y and Y for every four pixels.</summary>
    YCbCr411CbYYCrYY = 0x020C003C,

    /// <summary>PFNC's YCbCr601_8_CbYCr: as <see cref="YCbCr444CbYCr"/>, in BT.601's video range.</summary>
    Bt601YCbCr444CbYCr = 0x0218003D,

    /// <summary>PFNC's YCbCr601_422_8: as <see cref="YCbCr422"/>, in BT.601's video range.</summary>
    Bt601YCbCr422 = 0x0210003E,

    /// <summary>PFNC's YCbCr601_422_8_CbYCrY: as <see cref="YCbCr422CbYCrY"/>, in BT.601's video range.</summary>
    Bt601YCbCr422CbYCrY = 0x02100044,

    /// <summary>PFNC's YCbCr601_411_8_CbYYCrYY: as <see cref="YCbCr411CbYYCrYY"/>, in BT.601's video range.</summary>
    Bt601YCbCr411CbYYCrYY = 0x020C003F,

    /// <summary>PFNC's YCbCr709_8_CbYCr: as <see cref="YCbCr444CbYCr"/>, in BT.709's video range.</summary>
    Bt709YCbCr444CbYCr = 0x02180040,

    /// <summary>PFNC's YCbCr709_422_8: as <see cref="YCbCr422"/>, in BT.709's video range.</summary>
    Bt709YCbCr422 = 0x02100041,

    /// <summary>PFNC's YCbCr709_422_8_CbYCrY: as <see cref="YCbCr422CbYCrY"/>, in BT.709's video range.</summary>
    Bt709YCbCr422CbYCrY = 0x02100045,

    /// <summary>PFNC's YCbCr709_411_8_CbYYCrYY: as <see cref="YCbCr411CbYYCrYY"/>, in BT.709's video range.</summary>
    Bt709YCbCr411CbYYCrYY = 0x020C0042,

    /// <summary>A 32-bit float for each pixel, such as a height. PFNC's Coord3D_C32f.</summary>
    Mono32f = 0x012000BF,

    /// <summary>Three 32-bit floats for each pixel. PFNC's Coord3D_ABC32f.</summary>
    Rgb32f = 0x026000C0,
}
