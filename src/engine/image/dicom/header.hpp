// A DICOM file's header, as DCMTK parses it. No text from it may go into a message: it names the patient.
#pragma once

#include <dcmtk/dcmdata/dcdatset.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sconce::dicom {

/// The attributes of a data set, or of an item in a sequence. Each is read as the type that the caller names, so
/// neither a dictionary nor the file need know it.
class Attributes {
public:
    explicit Attributes(DcmItem* item = nullptr) : item_(item) {}

    /// Little-endian. Empty if it is absent.
    std::string bytes(const DcmTagKey& tag) const;

    /// Without padding.
    std::string text(const DcmTagKey& tag) const;

    /// Of the types US and FD.
    std::optional<int> word(const DcmTagKey& tag) const;
    std::optional<double> real(const DcmTagKey& tag) const;

    /// One value of the type DS or IS. NaN if it is no number.
    std::optional<double> decimal(const DcmTagKey& tag, std::size_t index = 0) const;

    std::vector<Attributes> items(const DcmTagKey& tag) const;

    /// The first item, or else one without attributes.
    Attributes item(const DcmTagKey& tag) const;

private:
    DcmElement* find(const DcmTagKey& tag) const;

    DcmItem* item_;
};

/// All that comes before the pixels.
struct Header {
    explicit Header(std::string_view file);

    std::unique_ptr<DcmDataset> data_set = std::make_unique<DcmDataset>();
    std::string transfer_syntax;  ///< Empty if the file does not say.
    bool is_explicit = false, is_big_endian = false;

    std::string_view rest;  ///< From the tag of the pixels on. It lies in the file, or else in `inflated`.
    std::shared_ptr<std::string> inflated;
};

}  // namespace sconce::dicom
