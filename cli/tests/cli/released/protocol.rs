//! The `.proto` files may gain members, but lose and change none.

use std::collections::BTreeSet;

use prost::Message;
use prost_types::{
    DescriptorProto, EnumDescriptorProto, FileDescriptorSet, field_descriptor_proto::Label,
};

#[test]
fn services_messages_and_enums_keep_their_members() {
    let mut facts = BTreeSet::new();
    for file in FileDescriptorSet::decode(plyfleet_proto::DESCRIPTORS).unwrap().file {
        add_types(&mut facts, file.package(), &file.message_type, &file.enum_type);
        for service in &file.service {
            let stream = |is_stream| if is_stream { "stream " } else { "" };
            facts.extend(service.method.iter().map(|method| {
                let path = [file.package(), service.name(), method.name()].join(".");
                let input = [stream(method.client_streaming()), method.input_type()].concat();
                let output = [stream(method.server_streaming()), method.output_type()].concat();
                format!("{path}({input}) returns ({output})")
            }));
        }
    }
    super::assert_keeps("protocol.txt", &facts);
}

fn add_types(
    facts: &mut BTreeSet<String>,
    scope: &str,
    messages: &[DescriptorProto],
    enums: &[EnumDescriptorProto],
) {
    for choice in enums {
        let path = format!("{scope}.{}", choice.name());
        facts.extend(
            choice.value.iter().map(|it| format!("{path}.{} = {}", it.name(), it.number())),
        );
    }
    for message in messages {
        let path = format!("{scope}.{}", message.name());
        for field in &message.field {
            let label = match field.oneof_index {
                _ if field.proto3_optional() => "optional".into(),
                Some(index) => format!("oneof {}", message.oneof_decl[index as usize].name()),
                None if field.label() == Label::Repeated => "repeated".into(),
                None => "singular".into(),
            };
            let kind = format!("{:?} {}", field.r#type(), field.type_name());
            let (name, number) = (field.name(), field.number());
            facts.insert(format!("{path}.{name} = {number}, {label}, {}", kind.trim_end()));
        }
        add_types(facts, &path, &message.nested_type, &message.enum_type);
        facts.insert(path);
    }
}
