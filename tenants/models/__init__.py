from tenants.models.access import AccessList, Ground, Mirror, Principal, PrincipalAddress, Resource, Visibility
from tenants.models.credentials import ApiKey, Connection, Directory, DirectoryEntry, Identity, Provider, SlackApp
from tenants.models.people import Channel, Group, Invitation, Member, Organization, Record, Role, User
from tenants.models.records import AuditEvent, Spending

__all__ = [
    "AccessList",
    "ApiKey",
    "AuditEvent",
    "Channel",
    "Connection",
    "Directory",
    "DirectoryEntry",
    "Ground",
    "Group",
    "Identity",
    "Invitation",
    "Member",
    "Mirror",
    "Organization",
    "Principal",
    "PrincipalAddress",
    "Provider",
    "Record",
    "Resource",
    "Role",
    "SlackApp",
    "Spending",
    "User",
    "Visibility",
]
