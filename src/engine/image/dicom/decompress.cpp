// A compressed frame goes straight to its codec. DCMTK's own wrappers trust the offsets in a frame, make up pixels that
// are missing, and abort on damaged JPEG-LS.
#include <charls/charls.h>
#include <dcmtk/dcmdata/dcrledec.h>
#include <dcmtk/dcmjpeg/djcparam.h>
#include <dcmtk/dcmjpeg/djdijg12.h>
#include <dcmtk/dcmjpeg/djdijg16.h>
#include <dcmtk/dcmjpeg/djdijg8.h>
#include <dcmtk/oflog/appender.h>
#include <dcmtk/oflog/spi/logevent.h>

#include <memory>

#include "image/codecs.hpp"
#include "image/container.hpp"
#include "image/dicom/samples.hpp"

namespace sconce::dicom {
namespace {

namespace logging = dcmtk::log4cplus;

thread_local bool jpeg_lost_pixels = false;

/// DCMTK only logs a warning when its JPEG decoder makes up pixels.
class LossDetector final : public logging::Appender {
public:
    ~LossDetector() override { destructorImpl(); }
    void close() override {}

    static void install() {
        logging::Logger logger = logging::Logger::getInstance("dcmtk.dcmjpeg");
        logger.setLogLevel(logging::WARN_LOG_LEVEL);
        logger.setAdditivity(false);
        logger.addAppender(logging::SharedAppenderPtr(new LossDetector));
    }

private:
    void append(const logging::spi::InternalLoggingEvent& event) override {
        const std::string_view warning = event.getMessage().c_str();
        if (warning.starts_with("Corrupt JPEG data") && warning.find("extraneous") == std::string_view::npos)
            jpeg_lost_pixels = true;
    }
};

/// What a JPEG or JPEG-LS frame says before its first scan.
struct JpegStart {
    explicit JpegStart(std::string_view bytes) {
        const FileView file(bytes, true);
        for (std::uint64_t at = 2; segment.empty();) {
            while (file.number(at, 2) == 0xFFFF) ++at;
            if (file.number(at, 1) != 0xFF) fail_as_damaged("its JPEG header is not valid");
            marker = file.number(at + 1, 1);
            const std::string_view content = file.part(at + 4, file.number(at + 2, 2) - 2);
            has_jfif = has_jfif || (marker == 0xE0 && content.starts_with("JFIF"));
            if (is_jpeg_ls() || (marker >> 4 == 0xC && marker != 0xC4 && marker != 0xCC)) segment = content;
            at += 4 + content.size();
        }
    }

    bool is_jpeg_ls() const { return marker == 0xF7; }
    bool is_lossy() const { return marker % 4 != 3; }
    std::uint64_t number(std::uint64_t at, std::size_t size) const { return FileView(segment, true).number(at, size); }

    /// As pydicom decides it: where the frame names its colours, it comes before the DICOM header.
    bool is_ybr(const PixelModule& layout) const {
        if (layout.channels != 3) return false;
        const std::string names{static_cast<char>(number(6, 1)), static_cast<char>(number(9, 1)),
                                static_cast<char>(number(12, 1))};
        return lower_case(names) != "rgb" && (layout.photometric == Photometric::ybr || (has_jfif && is_lossy()));
    }

    std::uint64_t marker = 0;
    std::string_view segment;
    bool has_jfif = false;
};

void decode_jpeg_into(cv::Mat& values, std::string& frame, int bits) {
    [[maybe_unused]] static const bool is_installed = (LossDetector::install(), true);
    const DJCodecParameter settings(ECC_lossyYCbCr, EDC_never, EUC_never, EPC_colorByPixel);
    std::unique_ptr<DJDecoder> decoder;
    if (bits > 12) {
        decoder = std::make_unique<DJDecompressIJG16Bit>(settings, OFFalse);
    } else if (bits > 8) {
        decoder = std::make_unique<DJDecompressIJG12Bit>(settings, OFFalse);
    } else {
        decoder = std::make_unique<DJDecompressIJG8Bit>(settings, OFFalse);
    }
    if (decoder->init().bad()) throw std::bad_alloc();
    jpeg_lost_pixels = false;
    const OFCondition outcome = decoder->decode(
        reinterpret_cast<Uint8*>(frame.data()), static_cast<Uint32>(frame.size()), values.data,
        static_cast<Uint32>(std::min<std::size_t>(values.total() * values.elemSize(), UINT32_MAX)), OFFalse);
    if (outcome.bad() || jpeg_lost_pixels) fail_as_damaged("its JPEG data is not valid");
}

void decode_jpeg_ls_into(cv::Mat& values, const std::string& frame) try {
    charls::jpegls_decoder decoder;
    decoder.source(frame.data(), frame.size()).read_header();
    const bool is_planar = decoder.interleave_mode() == charls::interleave_mode::none;
    decoder.decode(values.data, values.total() * values.elemSize());
    if (is_planar) values = interleave(values);
} catch (const charls::jpegls_error&) {
    fail_as_damaged("its JPEG-LS data is not valid");
}

}  // namespace

Samples decompress(std::string frame, const PixelModule& layout) {
    if (!frame.starts_with("\xFF\xD8")) return decompress_jpeg_2000(frame, layout);
    frame += "\xFF\xD9";  // CharLS spins for seconds on a frame that has lost its end
    const JpegStart start(frame);
    check_frame_size(layout, start.number(3, 2), start.number(1, 2), start.number(5, 1));
    const int bits = static_cast<int>(start.number(0, 1));
    if (bits < 2 || bits > 16) fail_as_damaged(cat("its JPEG frame has samples of ", bits, " bits"));
    Samples samples{allocate_samples(layout, bits), bits, start.is_ybr(layout)};
    if (start.is_jpeg_ls()) {
        decode_jpeg_ls_into(samples.values, frame);
    } else {
        decode_jpeg_into(samples.values, frame, bits);
        if (layout.is_signed || !start.is_lossy()) samples.bits = std::min(bits, layout.bits_stored);
    }
    return samples;
}

/// Each byte of each sample is a segment, with the highest byte first.
Samples decompress_rle(std::string frame, const PixelModule& layout) {
    constexpr std::uint64_t best_ratio = 65;
    const FileView header(frame, false);
    const auto pixels = static_cast<std::size_t>(layout.size.area());
    const auto bytes = static_cast<std::size_t>(layout.bits_allocated / 8);
    const std::size_t segments = bytes * static_cast<std::size_t>(layout.channels);
    if (segments == 0 || header.number(0, 4) != segments || frame.size() * best_ratio < pixels * segments)
        fail_as_damaged("its RLE frame does not fit its DICOM header");
    const cv::Mat values = allocate_samples(layout, layout.bits_allocated);
    DcmRLEDecoder decoder(pixels);
    for (std::size_t i = 0; i < segments; ++i) {
        const std::uint64_t begin = header.number(4 + 4 * i, 4);
        const std::uint64_t end = i + 1 < segments ? header.number(8 + 4 * i, 4) : frame.size();
        const std::size_t size = header.part(begin, end - begin).size();
        decoder.clear();
        decoder.decompress(frame.data() + begin, size);  // it calls padding a fault, so only the size counts
        if (decoder.size() != pixels) fail_as_damaged("its RLE data ends too early");
        const auto* plane = static_cast<const uchar*>(decoder.getOutputBuffer());
        uchar* target = values.data + i / bytes * bytes + (bytes - 1 - i % bytes);
        for (std::size_t pixel = 0; pixel < pixels; ++pixel) target[pixel * segments] = plane[pixel];
    }
    return {values, layout.bits_stored, layout.photometric == Photometric::ybr};
}

}  // namespace sconce::dicom
